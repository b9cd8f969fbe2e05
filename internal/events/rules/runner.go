package rules

import (
	"slices"
)

// runner is a unit with its state.
type runner struct {
	*unit
	// triggerNode and responseNode run the unit's trigger and response. The second may be nil.
	triggerNode, responseNode *node
	// open holds a rule's obligations, or the values for which a fluent holds.
	open *pool
	// required runs the fluent that a rule requires.
	required *runner
	// absence is what its findings take not to have happened.
	absence absence

	// pools is all of the runner's and its nodes', in the order that they were made.
	pools []*pool
	// timers is those pools whose entries make something happen when they are due.
	timers []*pool
	due    int64 // of the earliest timer

	types  []TypeName // of the events that it wants
	events []*arrival // of the instant being judged
}

// instant is the moment that is being judged. It collects the findings of all runners.
type instant struct {
	time int64
	// horizon is where the leap of time that holds this instant ends.
	horizon int64
	// isLast means that a log ends here, perhaps before all of the instant was written.
	isLast bool
	// runner is the one whose turn it is, and events are those that it wants.
	runner   *runner
	events   []*arrival
	findings []finding
}

// record adds a finding of the current runner. What it returns is good until the next is added.
func (at *instant) record(outcome Outcome, subject, proof *occurrence) *finding {
	at.findings = append(at.findings, finding{
		runner:    at.runner,
		unit:      at.runner.unit,
		outcome:   outcome,
		subject:   subject,
		proof:     proof,
		variables: at.runner.scope.variables,
	})
	return &at.findings[len(at.findings)-1]
}

// recordEviction adds an inconclusive finding, so that state is never lost in silence.
func (at *instant) recordEviction(from *pool, o *occurrence) {
	at.findings = append(at.findings, finding{
		unit:        at.runner.unit,
		outcome:     Inconclusive,
		reason:      "evicted while waiting for " + from.awaits,
		subject:     o,
		proof:       o,
		variables:   from.scope.variables,
		evictedFrom: 1 + slices.Index(at.runner.pools, from),
	})
}

// newRunner makes the state of a unit that starts now. It is given all units of the space,
// because a fluent is indexed for the rules that require it.
func newRunner(u *unit, all []*unit, now int64) *runner {
	r := &runner{unit: u, absence: absenceOf(u)}
	switch {
	case u.kind == kindFluent:
		r.open = r.newPool(u.scope, "the fluent to be terminated", fluentKeys(u, all))
	case u.response != nil:
		r.open = r.newTimerPool(u.scope, "what the rule expects", keysOf(u.trigger.shapes, u.response.shapes))
	}
	r.triggerNode = r.newNode(u.trigger, now)
	if u.response != nil {
		r.responseNode = r.newNode(u.response, now)
	}
	r.schedule()
	return r
}

// fluentKeys lets the values of a fluent be found by an initiation, by a rule and by a termination.
func fluentKeys(fluent *unit, all []*unit) joinKeys {
	whole := shape{bound: fluent.parameters}
	probing := []shape{whole}
	for _, u := range all {
		if u.fluent == fluent {
			probing = append(probing, shape{bound: u.givenParameters()})
		}
	}
	if fluent.response != nil {
		probing = append(probing, fluent.response.shapes...)
	}
	return keysOf([]shape{whole}, probing)
}

// givenParameters returns the parameters of its fluent that a rule gives values for.
func (u *unit) givenParameters() bitSet {
	var parameters bitSet
	for _, b := range u.arguments {
		parameters |= 1 << b.parameter
	}
	return parameters
}

// hasObligations reports whether this is a rule that expects a response.
func (r *runner) hasObligations() bool { return r.kind == kindRule && r.open != nil }

// newPool makes a pool with the keys of its left side and its right side, as far as it has them.
func (r *runner) newPool(s *scope, awaits string, keys ...joinKeys) *pool {
	p := &pool{scope: s, awaits: awaits, index: map[string]*bucket{}}
	copy(p.keys[:], keys)
	r.pools = append(r.pools, p)
	return p
}

// newTimerPool makes a pool that wakes the runner when an entry is due.
func (r *runner) newTimerPool(s *scope, awaits string, keys ...joinKeys) *pool {
	p := r.newPool(s, awaits, keys...)
	r.timers = append(r.timers, p)
	return p
}

// schedule works out when the runner must next be stepped, if no event comes first.
func (r *runner) schedule() {
	r.due = never
	for _, p := range r.timers {
		r.due = min(r.due, p.due())
	}
}

// step runs the unit for one instant. Afterwards no pool weighs more than keep.
func (r *runner) step(at *instant, keep int) {
	at.runner = r
	at.events = r.events
	triggers := r.triggerNode.step(at)
	var responses []*occurrence
	if r.responseNode != nil {
		responses = r.responseNode.step(at)
	}

	switch {
	case r.kind == kindFluent:
		r.updateFluent(triggers, responses)
	case r.responseNode != nil:
		r.expect(at, triggers, responses)
	case r.kind == kindRule:
		for _, o := range triggers {
			r.require(at, o)
		}
	default:
		for _, o := range triggers {
			at.record(noOutcome, o, o)
		}
	}

	r.evictExcess(at, keep)
	clear(r.events)
	r.events = r.events[:0]
	r.schedule()
}

// evictExcess gives up the oldest entries of each pool that is too heavy.
func (r *runner) evictExcess(at *instant, keep int) {
	for _, p := range r.pools {
		for p.weight > keep {
			oldest := p.oldest
			p.remove(oldest)
			at.recordEviction(p, oldest.occurrence)
		}
	}
}

// expect opens an obligation for each trigger, lets each response meet one, and then finds
// those that are overdue. In that order, a response counts at both ends of the window.
func (r *runner) expect(at *instant, triggers, responses []*occurrence) {
	r.open.addAll(triggers, leftSide, at.time+int64(r.rule.deadline))

	var spent *occurrence // the last response that met an obligation
	for _, response := range responses {
		if spent != nil && spent.isTwin(response) {
			continue
		}
		if r.satisfyOne(at, response) {
			spent = response
		}
	}

	if at.isLast {
		return // a response at this very time may be missing from the log
	}
	for obligation := range r.open.takeDue(at.time) {
		at.record(Violated, obligation.occurrence, obligation.occurrence)
	}
}

// satisfyOne closes the first obligation that the response meets, and reports whether there was one.
func (r *runner) satisfyOne(at *instant, response *occurrence) bool {
	for obligation := range r.open.partners(leftSide, response, r.rule.recent) {
		// An event does not answer itself, so a heartbeat waits for the next one.
		if response.isPartOf(obligation.occurrence) {
			continue
		}
		if both := r.scope.join(obligation.occurrence, response, 0); both != nil {
			r.open.remove(obligation)
			at.record(Satisfied, obligation.occurrence, both)
			return true
		}
	}
	return false
}

// require judges a trigger at once, by whether the rule's fluent holds.
func (r *runner) require(at *instant, trigger *occurrence) {
	query := r.fluent.scope.blankOccurrence()
	query.bound = r.givenParameters()
	for _, b := range r.arguments {
		if b.isVariable() {
			query.values[b.parameter] = trigger.values[b.slot]
		} else {
			query.values[b.parameter] = b.literal
		}
	}

	proof := *trigger
	initiation := r.required.open.oldestPartner(leftSide, query)
	holds := initiation != nil
	since := at.time - int64(lostStateDoubt)
	if holds {
		proof.witnesses = union(trigger.witnesses, initiation.witnesses)
		since = initiation.end
	}
	if holds == r.rule.negated {
		violation := at.record(Violated, trigger, &proof)
		violation.fluentSince = since
	} else {
		at.record(Satisfied, trigger, &proof)
	}
}

// updateFluent runs after the rules have judged the instant, so a fluent holds from just
// after its initiation up to and including its termination.
func (r *runner) updateFluent(allInitiations, allTerminations []*occurrence) {
	for initiations, terminations := range interleave(allInitiations, allTerminations) {
		for _, o := range terminations {
			for held := range r.open.partners(leftSide, o, oldestFirst) {
				r.open.remove(held)
			}
		}
		for _, o := range initiations {
			o.bound = r.parameters // its other variables are no part of the fluent
			if !r.open.hasPartner(leftSide, o) {
				r.open.add(o, leftSide, never)
			}
		}
	}
}
