package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

// Call is a service's Call.
type Call = func(context.Context, service.Message) (service.Message, error)

// watcher makes the events of one service.
type watcher struct {
	*Plan
	signature      service.Signature
	fixed          map[string]string
	participant    *participant
	request, reply *route
	assigns        bool
}

// Watch makes events of a service's calls. If none is wanted, it returns next itself.
func (p *Plan) Watch(next Call, signature service.Signature, fixed map[string]string, isScript bool) Call {
	if p == nil {
		return next
	}
	name := signature.Name
	w := &watcher{Plan: p, signature: signature, fixed: fixed, request: p.routeOf("Q."+name, name), reply: p.routeOf("R."+name, name)}
	w.assigns = isScript && (slices.ContainsFunc(slices.Collect(maps.Keys(p.routes)), func(kind string) bool { return strings.HasPrefix(kind, "AS."+name+".") }) ||
		slices.ContainsFunc(p.monitor.Record, func(pattern string) bool { return mayBeAssignment(pattern, name) }))
	if w.request == nil && w.reply == nil && !w.assigns {
		return next
	}
	w.participant = p.monitor.node.participant(name)
	return func(ctx context.Context, request service.Message) (service.Message, error) {
		return w.call(ctx, next, request)
	}
}

// mayBeAssignment reports whether a pattern can match the type of one of a script's assignments.
func mayBeAssignment(pattern, script string) bool {
	prefix, literal := "AS."+script+".", pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	return strings.HasPrefix(prefix, literal) || strings.HasPrefix(literal, prefix)
}

func (w *watcher) call(ctx context.Context, next Call, request service.Message) (service.Message, error) {
	caller := vclock.CarrierOf(ctx)
	ctx, heard := vclock.Carry(ctx, caller.Clock())
	defer func() { caller.Hear(heard.Clock()) }()
	read := &fieldReader{ctx, w.signature, [2]map[string]string{w.fixed}, w.secretNames}
	if !limits.IsNested(ctx) {
		read.fixed[1], _ = ctx.Value(fixedKey{}).(map[string]string)
	}
	inputs := read.inputs(request)
	if w.request != nil {
		w.noteMissing(w.request, w.emit(ctx, w.request, "Q."+w.signature.Name, inputs))
	}
	if w.assigns {
		ctx = event.WithObserver(ctx, func(ctx context.Context, script, variable string, value fmt.Stringer) {
			kind := "AS." + script + "." + variable
			if r := w.routeOf(kind, ""); r != nil && script == w.signature.Name {
				w.noteMissing(r, w.emit(ctx, r, kind, read.assignment(inputs, variable, value.String())))
			}
		})
	}
	reply, err := next(ctx, request)
	switch {
	case w.reply == nil:
	case err != nil:
		w.emit(ctx, w.reply, "R."+w.signature.Name, read.reply(inputs, service.Contents{}, "fault"))
	default:
		w.noteMissing(w.reply, w.emit(ctx, w.reply, "R."+w.signature.Name, read.reply(inputs, reply.Contents, "ok")))
	}
	return reply, err
}

func (w *watcher) emit(ctx context.Context, r *route, kind string, f found) *event.Event {
	node := w.monitor.node
	e := node.happen(ctx, w.participant, kind, f.fields)
	if i := slices.IndexFunc(r.needed, func(field *neededField) bool { return slices.Contains(f.withheld, field.name) }); i >= 0 {
		node.tally.add(r.to[0].stream.Space, dropped, 1, "the field "+r.needed[i].name+" of "+kind+" is too long or holds a secret, so a rule cannot match it")
	}
	node.outbox.put(outgoing{event: e, to: r.to}, w.monitor.Buffer)
	return e
}
