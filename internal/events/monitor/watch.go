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
	signature service.Signature
	// fixed are the service's params.
	fixed       map[string]string
	participant *participant
	// The routes of its Q and R events are nil if those are not wanted.
	requestRoute, replyRoute *route
	watchesAssignments       bool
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
		Plan:               p,
		signature:          signature,
		fixed:              fixed,
		requestRoute:       p.routeOf("Q."+name, name),
		replyRoute:         p.routeOf("R."+name, name),
		watchesAssignments: isAssigner && p.wantsAssignments(name),
	}
	if w.requestRoute == nil && w.replyRoute == nil && !w.watchesAssignments {
		return nil
	}
	w.participant = p.monitor.node.participant(name)
	return w
}

// wantsAssignments reports whether a rule or record may name one of a script's variables.
func (p *Plan) wantsAssignments(script string) bool {
	prefix := "AS." + script + "."
	for kind := range p.routes {
		if strings.HasPrefix(kind, prefix) {
			return true
		}
	}
	// The variables are not known here, so only the start of a pattern can rule it out.
	return slices.ContainsFunc(p.monitor.Record, func(pattern string) bool {
		literal := literalPrefix(pattern)
		return strings.HasPrefix(prefix, literal) || strings.HasPrefix(literal, prefix)
	})
}

// Watch makes the events of one call of the service, which answer performs.
func (w *Watcher) Watch(
	ctx context.Context, message service.Message, answer func(context.Context) (service.Message, error),
) (service.Message, error) {
	// The call has a clock of its own, which its caller learns at the end.
	state := request.From(ctx)
	caller := state.Clock
	state.Clock = vclock.NewCarrier(caller.Clock())
	defer func() { caller.Merge(state.Clock.Clock()) }()

	fields := &fieldReader{state: state, signature: w.signature, fixed: w.fixed, secretNames: w.secretNames}
	given := fields.ofRequest(message)
	if w.watchesAssignments {
		state.OnAssignment = w.assignmentObserver(fields, given)
	}
	ctx = request.With(ctx, state)
	if w.requestRoute != nil {
		e := w.emit(ctx, w.requestRoute, "Q."+w.signature.Name, given)
		w.logMissingFields(w.requestRoute, e)
	}

	reply, err := answer(ctx)
	if w.replyRoute == nil {
		return reply, err
	}
	if err != nil {
		// A fault has no outputs, so a missing field is no sign of a mistake in a rule.
		w.emit(ctx, w.replyRoute, "R."+w.signature.Name, fields.ofReply(given, service.Contents{}, "fault"))
		return reply, err
	}
	e := w.emit(ctx, w.replyRoute, "R."+w.signature.Name, fields.ofReply(given, reply.Contents, "ok"))
	w.logMissingFields(w.replyRoute, e)
	return reply, nil
}

// assignmentObserver returns what makes the AS events of one call, whose inputs are given.
func (w *Watcher) assignmentObserver(fields *fieldReader, given fieldSet) request.AssignmentObserver {
	return func(ctx context.Context, script, variable string, value fmt.Stringer) {
		// A script that this one calls has the same observer, unless it is watched itself.
		if script != w.signature.Name {
			return
		}
		kind := "AS." + script + "." + variable
		r := w.routeOf(kind, "")
		if r == nil {
			return
		}
		e := w.emit(ctx, r, kind, fields.ofAssignment(given, variable, value.String()))
		w.logMissingFields(r, e)
	}
}

// emit makes an event, and queues it to be stored.
func (w *Watcher) emit(ctx context.Context, r *route, kind string, set fieldSet) *event.Event {
	node := w.monitor.node
	e := node.newEvent(ctx, w.participant, kind, set.fields)
	// To a rule that needs a withheld field, the event is as good as lost.
	for _, field := range r.needed {
		if slices.Contains(set.withheld, field.name) {
			reason := "the field " + field.name + " of " + kind + " is too long or holds a secret, so a rule cannot match it"
			node.stats.addProblem(r.to[0].stream.Space, dropped, 1, reason)
			break
		}
	}
	node.outbox.put(e, r.to, w.monitor.Buffer)
	return e
}
