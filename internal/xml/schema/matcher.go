package schema

import (
	"fmt"
	"slices"
)

// Matcher follows the children of one element through its content model. It is for one goroutine, and
// can be used again.
//
// Counts are never written out. The matcher keeps, for each counted particle around the latest child, how
// many more rounds that must and may have. With nested counts, as in (a{2,3}){2,3}, the same children can be
// counted in several ways. It then keeps a state for each, and joins those whose ranges touch. So their number
// depends on the model's shape, and not on its counts or on the number of children.
type Matcher struct {
	*automaton
	// current is where the children so far can have led. The next child fills following.
	current, following states
	// seen has how often each member of an all group has come.
	seen []int
}

// state is one way to have matched the children so far. Its leaf is nil before the first.
type state struct {
	leaf *position
	// rounds has one for each counted position, from the outermost in.
	rounds []rounds
}

// rounds is how many more a particle must and may have, after the one that is under way.
type rounds struct{ least, most int }

func (r rounds) oneFewer() rounds {
	r.least = max(0, r.least-1)
	if r.most != Unbounded {
		r.most--
	}
	return r
}

type states struct {
	list []state
	// store is the memory of their rounds.
	store []rounds
}

// maxStates bounds the work on one child. Only a model that breaks the standard's rule of unique
// particle attribution is likely to come near it.
const maxStates = 200

// errAmbiguous is the error of children that fit their model in too many ways.
var errAmbiguous = fmt.Errorf("the content model is so ambiguous that it matches in over %d ways", maxStates)

// Start begins a new list of children.
func (m *Matcher) Start(content *Particle) {
	m.automaton = content.compiled()
	m.current.list = append(m.current.list[:0], state{})
	m.seen = append(m.seen[:0], make([]int, len(m.members))...)
}

// Next takes a child, and returns the leaf that it matches. If there is none it returns nil, and stays as it was.
func (m *Matcher) Next(namespace, local string) (*Particle, error) {
	m.following.clear()
	for _, leaf := range m.named[local] {
		if leaf.Element.Name.Namespace == namespace {
			m.try(leaf)
		}
	}
	for _, leaf := range m.wildcards {
		if leaf.Wildcard.Allows(namespace) {
			m.try(leaf)
		}
	}
	return m.advance()
}

// NextCalled is Next for a child whose namespace is not known. Only an undeclared one matches a wildcard.
func (m *Matcher) NextCalled(local string) (*Particle, error) {
	m.following.clear()
	leaves := m.named[local]
	if leaves == nil {
		leaves = m.wildcards
	}
	for _, leaf := range leaves {
		m.try(leaf)
	}
	return m.advance()
}

func (m *Matcher) advance() (*Particle, error) {
	if len(m.following.list) == 0 {
		return nil, nil
	}
	if len(m.following.list) > maxStates {
		return nil, errAmbiguous
	}
	m.current, m.following = m.following, m.current
	leaf := m.current.list[0].leaf
	if leaf.member >= 0 {
		m.seen[leaf.member]++
	}
	return leaf.Particle, nil
}

// try adds to following each way in which a leaf can come next.
func (m *Matcher) try(to *position) {
	if to.member >= 0 && m.seen[to.member] == m.members[to.member].Max {
		return
	}
	for _, s := range m.current.list {
		if len(m.following.list) > maxStates {
			return
		}
		if s.leaf != nil {
			m.moves(s, to)
		} else if to.startsFrom == 0 {
			m.following.add(to, nil, false)
		}
	}
}

// moves finds the two kinds: on to a later part of a sequence, and into a new round of a particle around both leaves.
func (m *Matcher) moves(s state, to *position) {
	from := s.leaf
	common, fromPart, toPart := fork(from, to)
	// outermost is the depth of the largest particle that from can end, and that to can start.
	outermost := max(from.endsFrom, to.startsFrom)
	isOnward := common.Kind == Sequence && outermost <= common.depth+1 && toPart.comesNext(fromPart)
	if isOnward && areDone(s.rounds[common.counters:]) {
		m.following.add(to, s.rounds[:common.counters], false)
	}
	for around := common; around != nil && around.depth >= outermost; around = around.parent {
		if !areDone(s.rounds[around.counters:]) {
			return
		}
		kept := s.rounds[:around.counters]
		if around.isCounted && kept[len(kept)-1].most > 0 || !around.isCounted && around.most > 1 {
			m.following.add(to, kept, around.isCounted)
		}
	}
}

func areDone(all []rounds) bool {
	for _, r := range all {
		if r.least > 0 {
			return false
		}
	}
	return true
}

func (all *states) clear() {
	all.list = all.list[:0]
	all.store = all.store[:0]
}

// add makes the state that keeps the rounds of some outer particles, and is in the first round of the
// inner ones. If isNewRound is set, the innermost of those kept has begun another.
func (all *states) add(leaf *position, kept []rounds, isNewRound bool) {
	start := len(all.store)
	all.store = append(all.store, make([]rounds, leaf.counters)...)
	s := state{leaf: leaf, rounds: all.store[start:]}
	copy(s.rounds, kept)
	if isNewRound {
		s.rounds[len(kept)-1] = kept[len(kept)-1].oneFewer()
	}
	for at := leaf; at != nil && at.counters > len(kept); at = at.parent {
		if at.isCounted {
			s.rounds[at.counters-1] = rounds{least: at.least, most: at.most}.oneFewer()
		}
	}
	for i := 0; i < len(all.list); i++ {
		if s.absorb(all.list[i]) {
			all.list = slices.Delete(all.list, i, i+1)
			i = -1 // it has grown, and may now touch one that it did not
		}
	}
	all.list = append(all.list, s)
}

// absorb widens s to stand for another state too, and reports false if no one state can stand for just the two.
func (s state) absorb(other state) bool {
	if s.leaf != other.leaf {
		return false
	}
	var (
		differing  int
		touches    = true
		isWider    = true
		isNarrower = true
	)
	for i, own := range s.rounds {
		theirs := other.rounds[i]
		if own != theirs {
			differing++
		}
		touches = touches && own.least-1 <= theirs.most && theirs.least-1 <= own.most
		isWider = isWider && own.least <= theirs.least && own.most >= theirs.most
		isNarrower = isNarrower && theirs.least <= own.least && theirs.most >= own.most
	}
	if !isWider && !isNarrower && (differing > 1 || !touches) {
		return false
	}
	for i, theirs := range other.rounds {
		s.rounds[i] = rounds{least: min(s.rounds[i].least, theirs.least), most: max(s.rounds[i].most, theirs.most)}
	}
	return true
}

// IsComplete reports whether the children may end here.
func (m *Matcher) IsComplete() bool {
	if len(m.missingMembers()) > 0 {
		return false
	}
	for _, s := range m.current.list {
		if s.leaf == nil && !m.root.isRequired || s.leaf != nil && s.leaf.endsFrom == 0 && areDone(s.rounds) {
			return true
		}
	}
	return false
}

// missingMembers returns those that an all group still needs, once any of its members has come.
func (m *Matcher) missingMembers() (missing []*Particle) {
	var isBegun []*position
	for i, member := range m.members {
		if m.seen[i] > 0 && !slices.Contains(isBegun, member.parent) {
			isBegun = append(isBegun, member.parent)
		}
	}
	for i, member := range m.members {
		if member.isRequired && m.seen[i] < member.Min && slices.Contains(isBegun, member.parent) {
			missing = append(missing, member.Particle)
		}
	}
	return missing
}

// Expected returns the leaves that may come next.
func (m *Matcher) Expected() (leaves []*Particle) {
	for _, leaf := range m.leaves {
		m.following.clear()
		m.try(leaf)
		if len(m.following.list) > 0 {
			leaves = append(leaves, leaf.Particle)
		}
	}
	return leaves
}

// Missing returns leaves of which one is needed, for children that are not complete.
func (m *Matcher) Missing() (leaves []*Particle) {
	for _, member := range m.missingMembers() {
		for leaf := range member.Leaves {
			leaves = append(leaves, leaf.Particle)
		}
	}
	if leaves != nil {
		return leaves
	}
	expected := m.Expected()
	isOptional := func(p *Particle) bool { return p.Min == 0 }
	if required := slices.DeleteFunc(slices.Clone(expected), isOptional); len(required) > 0 {
		return required
	}
	return expected
}

// Declared returns the first element of a local name anywhere in a content model, which may be nil.
func (p *Particle) Declared(local string) *Element {
	if p == nil {
		return nil
	}
	if leaves := p.compiled().named[local]; leaves != nil {
		return leaves[0].Element
	}
	return nil
}

// HasWildcard reports whether a content model, which may be nil, has an any.
func (p *Particle) HasWildcard() bool { return p != nil && len(p.compiled().wildcards) > 0 }
