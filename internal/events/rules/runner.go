package rules

import (
	"fmt"
	"slices"
)

// runner is a unit with its state.
type runner struct {
	*unit
	trigger, response *node
	// open holds a rule's obligations, or the values for which a fluent holds.
	open     *pool
	required *runner

	pools, timers []*pool
	types         []TypeName
	events        []*arrival // of the instant being judged
	due           int64
}

// instant is one moment, as one unit sees it.
type instant struct {
	time int64
	// horizon is where the leap of time that holds this instant ends.
	horizon int64
	// isLast means that a log ends here, perhaps before all of the instant was written.
	isLast   bool
	events   []*arrival
	runner   *runner
	findings []finding
}

// finding is a verdict, or a reaction's occurrence, before the instant is over.
type finding struct {
	unit    *unit
	outcome Outcome
	reason  string
	// subject is what is judged, and proof is that with all that bears on it.
	subject, proof *occurrence
	variables      []string
	// evictedFrom numbers, from 1, the unit's pool that had to give the subject up.
	evictedFrom int
}

func (at *instant) find(outcome Outcome, subject, proof *occurrence) {
	at.findings = append(at.findings, finding{unit: at.runner.unit, outcome: outcome, subject: subject, proof: proof, variables: at.runner.scope.variables})
}

func (at *instant) evict(from *pool, o *occurrence) {
	at.findings = append(at.findings, finding{
		at.runner.unit, Inconclusive, fmt.Sprintf("evicted while waiting for %s", from.awaits), o, o, from.scope.variables,
		1 + slices.Index(at.runner.pools, from),
	})
}

// newRunner makes the state of a unit that starts now. Users are all units of its space.
func newRunner(u *unit, users []*unit, now int64) *runner {
	r := &runner{unit: u}
	switch {
	case u.kind == kindFluent:
		sought := []shape{{bound: u.parameters}}
		for _, user := range users {
			if user.fluent == u {
				sought = append(sought, shape{bound: user.asksFor()})
			}
		}
		for i := 0; u.response != nil && i < len(u.response.shapes); i++ {
			sought = append(sought, u.response.shapes[i])
		}
		r.open = r.pool(u.scope, "the fluent to be terminated", sideOf(sought[:1], sought))
	case u.response != nil:
		r.open = r.timer(r.pool(u.scope, "what the rule expects", sideOf(u.trigger.shapes, u.response.shapes)))
	}
	if r.trigger = r.node(u.trigger, now); u.response != nil {
		r.response = r.node(u.response, now)
	}
	return r
}

// asksFor returns the parameters of its fluent that a rule gives values for.
func (u *unit) asksFor() (parameters set) {
	for _, b := range u.arguments {
		parameters |= 1 << b.from
	}
	return parameters
}

func (r *runner) pool(s *scope, awaits string, sides ...side) *pool {
	p := &pool{scope: s, awaits: awaits, index: map[string]*bucket{}}
	copy(p.sides[:], sides)
	r.pools = append(r.pools, p)
	return p
}

// timer marks a pool whose entries make something happen when they are due.
func (r *runner) timer(p *pool) *pool {
	r.timers = append(r.timers, p)
	return p
}

func (r *runner) schedule() {
	r.due = never
	for _, p := range r.timers {
		r.due = min(r.due, p.due())
	}
}

func (r *runner) step(at *instant, keep int) {
	at.runner, at.events = r, r.events
	var triggers, responses []*occurrence
	if triggers = r.trigger.step(at); r.response != nil {
		responses = r.response.step(at)
	}
	switch {
	case r.kind == kindFluent:
		r.change(triggers, responses)
	case r.response != nil:
		r.expect(at, triggers, responses)
	case r.kind == kindRule:
		for _, o := range triggers {
			r.require(at, o)
		}
	default:
		for _, o := range triggers {
			at.find("", o, o)
		}
	}
	for _, p := range r.pools {
		for e := p.oldest; p.weight > keep; e = p.oldest {
			p.remove(e)
			at.evict(p, e.occurrence)
		}
	}
	clear(r.events)
	r.events = r.events[:0]
	r.schedule()
}

func (r *runner) expect(at *instant, triggers, responses []*occurrence) {
	for _, o := range triggers {
		r.open.add(o, 0, at.time+int64(r.rule.deadline))
	}
	var spent *occurrence
	for _, response := range responses {
		if spent != nil && spent.isTwin(response) {
			continue
		}
		for e := range r.open.partners(0, response, r.rule.recent) {
			// So a heartbeat waits for the next one.
			if response.isPartOf(e.occurrence) {
				continue
			}
			if both := r.scope.join(e.occurrence, response, 0); both != nil {
				r.open.remove(e)
				at.find(Satisfied, e.occurrence, both)
				spent = response
				break
			}
		}
	}
	if !at.isLast {
		for e := range r.open.takeDue(at.time) {
			at.find(Violated, e.occurrence, e.occurrence)
		}
	}
}

func (r *runner) require(at *instant, trigger *occurrence) {
	asked := &occurrence{shape: shape{bound: r.asksFor()}, values: make([]string, len(r.fluent.scope.variables))}
	for _, b := range r.arguments {
		if asked.values[b.from] = b.literal; b.to >= 0 {
			asked.values[b.from] = trigger.values[b.to]
		}
	}
	proof, holds := *trigger, false
	for e := range r.required.open.partners(0, asked, false) {
		proof.witnesses, holds = union(trigger.witnesses, e.witnesses), true
		break
	}
	if holds == r.rule.negated {
		at.find(Violated, trigger, &proof)
	} else {
		at.find(Satisfied, trigger, &proof)
	}
}

// change runs after the rules have judged the instant, so a fluent holds from just
// after its initiation up to and including its termination.
func (r *runner) change(initiations, terminations []*occurrence) {
	for twins := range interleave(initiations, terminations) {
		for _, o := range twins[1] {
			for e := range r.open.partners(0, o, false) {
				r.open.remove(e)
			}
		}
	initiations:
		for _, o := range twins[0] {
			o.bound = r.parameters
			for range r.open.partners(0, o, false) {
				continue initiations
			}
			r.open.add(o, 0, never)
		}
	}
}
