package monitor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// Watcher makes the events of one service.
type Watcher struct {
	*Plan
	signature      service.Signature
	fixed          map[string]string
	participant    *participant
	request, reply *route
	assigns        bool
}

// assigner is a service that has variables, and tells the request's OnAssignment of them.
type assigner interface{ ReportsAssignments() }

// Watcher returns nil if no event of the service is wanted. Fixed is its params.
func (p *Plan) Watcher(kind guard.Kind, fixed map[string]string) *Watcher {
	if p == nil {
		return nil
	}
	signature := kind.Signature()
	name := signature.Name
	_, isAssigner := kind.(assigner)
	w := &Watcher{
		Plan:      p,
		signature: signature,
		fixed:     fixed,
		request:   p.routeOf("Q."+name, name),
		reply:     p.routeOf("R."+name, name),
		assigns:   isAssigner && p.wantsAssignments(name),
	}
	if w.request == nil && w.reply == nil && !w.assigns {
		return nil
	}
	w.participant = p.monitor.node.participant(name)
	return w
}

func (p *Plan) wantsAssignments(script string) bool {
	for kind := range p.routes {
		if strings.HasPrefix(kind, "AS."+script+".") {
			return true
		}
	}
	return slices.ContainsFunc(p.monitor.Record, func(pattern string) bool { return mayBeAssignment(pattern, script) })
}

// mayBeAssignment reports whether a pattern can match the type of one of a script's assignments.
func mayBeAssignment(pattern, script string) bool {
	prefix, literal := "AS."+script+".", pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	return strings.HasPrefix(prefix, literal) || strings.HasPrefix(literal, prefix)
}

// Watch makes the events of one call of the service, which answer performs.
func (w *Watcher) Watch(ctx context.Context, message service.Message, answer func(context.Context) (service.Message, error)) (service.Message, error) {
	// The call has a clock of its own, which its caller learns at the end.
	state := request.From(ctx)
	caller := state.Clock
	state.Clock = vclock.NewCarrier(caller.Clock())
	defer func() { caller.Merge(state.Clock.Clock()) }()

	read := &fieldReader{state: state, signature: w.signature, fixed: w.fixed, secretNames: w.secretNames}
	inputs := read.inputs(message)
	if w.assigns {
		state.OnAssignment = w.assignmentObserver(read, inputs)
	}
	ctx = request.With(ctx, state)
	if w.request != nil {
		e := w.emit(ctx, w.request, "Q."+w.signature.Name, inputs)
		w.noteMissing(w.request, e)
	}

	reply, err := answer(ctx)
	if w.reply == nil {
		return reply, err
	}
	if err != nil {
		w.emit(ctx, w.reply, "R."+w.signature.Name, read.reply(inputs, service.Contents{}, "fault"))
		return reply, err
	}
	e := w.emit(ctx, w.reply, "R."+w.signature.Name, read.reply(inputs, reply.Contents, "ok"))
	w.noteMissing(w.reply, e)
	return reply, nil
}

func (w *Watcher) assignmentObserver(read *fieldReader, inputs found) request.AssignmentObserver {
	return func(ctx context.Context, script, variable string, value fmt.Stringer) {
		kind := "AS." + script + "." + variable
		r := w.routeOf(kind, "")
		// A script that this one calls has the same observer, unless it is watched itself.
		if r == nil || script != w.signature.Name {
			return
		}
		e := w.emit(ctx, r, kind, read.assignment(inputs, variable, value.String()))
		w.noteMissing(r, e)
	}
}

func (w *Watcher) emit(ctx context.Context, r *route, kind string, f found) *event.Event {
	node := w.monitor.node
	e := node.happen(ctx, w.participant, kind, f.fields)
	if i := slices.IndexFunc(r.needed, func(field *neededField) bool { return slices.Contains(f.withheld, field.name) }); i >= 0 {
		node.tally.add(r.to[0].stream.Space, dropped, 1, "the field "+r.needed[i].name+" of "+kind+" is too long or holds a secret, so a rule cannot match it")
	}
	node.outbox.put(outgoing{event: e, to: r.to}, w.monitor.Buffer)
	return e
}
