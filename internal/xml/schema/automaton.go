package schema

// automaton is a content model with its named groups written out, so that each particle has one place.
// It has no table of moves. Whether one leaf may follow another is read off the tree, in moves.
type automaton struct {
	root   *position
	leaves []*position
	// named has the leaves that are elements, by their local names.
	named     map[string][]*position
	wildcards []*position
	// members are the parts of any all groups.
	members []*position
	// hasManyOrders is as for [Particle.HasManyOrders].
	hasManyOrders bool
}

// position is a particle at one place in a content model.
type position struct {
	*Particle
	parent *position
	depth  int
	// index is its place among its parent's parts, and requiredBefore is how many of those before it cannot be left out.
	index, requiredBefore int
	isRequired            bool
	// least and most are its counts. A group that may be empty needs no rounds at all.
	least, most int
	// counters is how many of it and its ancestors have counts that must be kept.
	counters  int
	isCounted bool
	// startsFrom and endsFrom are the depths of the outermost groups that it can be the first and the last of.
	startsFrom, endsFrom int
	// member is the index of the part of an all group that it is in, or -1.
	member int
}

func (p *Particle) compiled() *automaton {
	if a := p.automaton.Load(); a != nil {
		return a
	}
	a := &automaton{named: map[string][]*position{}}
	a.root = &position{Particle: p, member: -1}
	a.add(a.root, map[*Particle]bool{})
	p.automaton.Store(a)
	return a
}

// HasManyOrders reports whether the same children can be valid in several orders, which then mean
// different things. That is so if a group repeats, or a name has several places.
func (p *Particle) HasManyOrders() bool { return p.compiled().hasManyOrders }

// mayBeAbsent reports whether p can match no elements. Known keeps the answers for groups.
func (p *Particle) mayBeAbsent(known map[*Particle]bool) bool {
	return p.Min == 0 || p.hasEmptyRound(known)
}

func (p *Particle) hasEmptyRound(known map[*Particle]bool) bool {
	if p.Kind == Single || p.Kind == Any {
		return false
	}
	if _, isKnown := known[p]; !isKnown {
		absent := 0
		for _, part := range p.Parts {
			if part.mayBeAbsent(known) {
				absent++
			}
		}
		known[p] = p.Kind == Choice && absent > 0 || p.Kind != Choice && absent == len(p.Parts)
	}
	return known[p]
}

// add fills in a position whose place is known, and adds all that is under it.
func (a *automaton) add(at *position, known map[*Particle]bool) {
	at.isRequired = !at.mayBeAbsent(known)
	at.most = at.Max
	if at.isRequired {
		at.least = at.Min
	}
	switch {
	case at.Kind == All:
		// It is taken as a choice that repeats. The matcher counts its parts.
		at.most = Unbounded
	case at.parent != nil && at.parent.Kind == All:
		at.member = len(a.members)
		a.members = append(a.members, at)
		at.least = 1
		at.most = 1
	}
	at.isCounted = at.least > 1 || at.most > 1 && at.most != Unbounded
	if at.isCounted {
		at.counters++
	}
	if at.Kind == Single || at.Kind == Any {
		a.addLeaf(at)
		return
	}
	a.hasManyOrders = a.hasManyOrders || at.Max > 1 && len(at.Parts) > 0

	required := 0
	for _, part := range at.Parts {
		if !part.mayBeAbsent(known) {
			required++
		}
	}
	before := 0
	for i, part := range at.Parts {
		child := &position{
			Particle: part, parent: at, depth: at.depth + 1, index: i, requiredBefore: before,
			counters: at.counters, member: at.member, startsFrom: at.startsFrom, endsFrom: at.endsFrom,
		}
		if at.Kind == Sequence && before > 0 {
			child.startsFrom = child.depth
		}
		if !part.mayBeAbsent(known) {
			before++
		}
		if at.Kind == Sequence && before < required {
			child.endsFrom = child.depth
		}
		a.add(child, known)
	}
}

func (a *automaton) addLeaf(at *position) {
	if at.head != nil && at.head.blocks(at.Element) {
		return
	}
	a.leaves = append(a.leaves, at)
	if at.Kind == Any {
		a.wildcards = append(a.wildcards, at)
		return
	}
	local := at.Element.Name.Local
	a.hasManyOrders = a.hasManyOrders || a.named[local] != nil
	a.named[local] = append(a.named[local], at)
}

// fork returns the innermost group that holds two leaves, and its parts that they are in. For
// one leaf and itself, it returns that leaf and nils.
func fork(from, to *position) (common, fromPart, toPart *position) {
	for from != to {
		if from.depth >= to.depth {
			fromPart = from
			from = from.parent
		} else {
			toPart = to
			to = to.parent
		}
	}
	return from, fromPart, toPart
}

// comesNext reports whether one part of a sequence may directly follow another.
func (p *position) comesNext(earlier *position) bool {
	required := earlier.requiredBefore
	if earlier.isRequired {
		required++
	}
	return p.index > earlier.index && p.requiredBefore == required
}
