package xpath

import (
	"slices"
	"unsafe"
)

// atom is a string or a number, as "=" compares it. An index has atoms of one sort only.
type atom struct {
	text   string
	number float64
}

// index lists nodes by their keys.
type index map[atom]NodeSet

const bucketSize = 2 * int(unsafe.Sizeof(atom{})+unsafe.Sizeof(NodeSet{}))

// atoms visits what a value can be equal to, until visit returns false. The value is no boolean.
func (e *evaluation) atoms(value Value, about topic, visit func(atom) bool) {
	one := func(value Value) bool {
		if about == topicTextIndex {
			return visit(atom{text: value.String()})
		}
		number := e.numeric(value)
		return number.isNaN() || visit(atom{number: number.float, text: number.digits})
	}
	nodes, isSet := value.(NodeSet)
	if !isSet {
		one(value)
		return
	}
	e.some(nodes, func(text string) bool { return !one(String(text)) })
}

// buildIndex lists nodes by the value that key has at each. It returns nil if that takes too much.
func (e *evaluation) buildIndex(nodes NodeSet, key term, about topic) *answer {
	a := &answer{index: index{}}
	for _, n := range nodes {
		value := key.eval(e, focus{node: n})
		if !e.proceed() || !e.cache.hasRoomFor(a.size) || isShared(value, n) {
			return nil
		}
		e.atoms(value, about, func(k atom) bool {
			bucket := a.index[k]
			if len(bucket) == 0 {
				a.size += bucketSize + len(k.text)
			} else if bucket[len(bucket)-1] == n {
				return true
			}
			grown := append(bucket, n) //nolint:gocritic // the old capacity is still needed
			a.size += (cap(grown) - cap(bucket)) * nodeSize
			a.index[k] = grown
			return true
		})
	}
	return a
}

// isShared reports whether a key is many nodes from elsewhere in n's document, as ../a/g is.
// Every node would then be listed under every key.
func isShared(key Value, n Node) bool {
	nodes, _ := key.(NodeSet)
	if len(nodes) < defaultFew {
		return false
	}
	isElsewhere := func(other Node) bool {
		isNew := other.document.serial > n.document.serial // as the tokens of n's own text are
		return !isNew && other != n && !n.holds(other)
	}
	return isElsewhere(nodes[0]) || isElsewhere(nodes[len(nodes)-1])
}

// lookup is a condition "key = probe", in which only the key depends on the node that is tested.
type lookup struct {
	site       // of the index
	key, probe term
	// probeReadsRoot means that the probe may differ between nodes of different documents.
	probeReadsRoot bool
}

// lookupsOf returns lookups of which one holds wherever the test does, or nil. If they are
// exact, the test also holds wherever one of them does.
func lookupsOf(test term) (lookups []*lookup, isExact bool) {
	isExact = true
	for _, alternative := range operandsOf("or", test) {
		l := asLookup(alternative)
		if l == nil {
			l = impliedLookup(alternative)
			isExact = false
		}
		if l == nil {
			return nil, false
		}
		lookups = append(lookups, l)
	}
	return lookups, isExact
}

// asLookup returns nil if t is no lookup.
func asLookup(t term) *lookup {
	b, is := t.(*binary)
	if !is || b.operator != "=" {
		return nil
	}
	l := &lookup{key: b.left, probe: b.right}
	if needsOf(l.key) == 0 {
		l.key = b.right
		l.probe = b.left
	}
	l.reads = readsOf(l.key)
	l.probeReadsRoot = readsOf(l.probe).root
	kind := kindOf(l.key)
	if needsOf(l.key) != needsNode || needsOf(l.probe) != 0 || l.volatile || kind == KindBoolean || kind == KindUnknown {
		return nil
	}
	return l
}

// impliedLookup returns a lookup that holds wherever t does, or nil. "@id = $k and q > 1"
// implies "@id = $k", and item[@sku = $k] implies "item/@sku = $k".
func impliedLookup(t term) *lookup {
	for _, test := range operandsOf("and", t) {
		l := asLookup(test)
		if p, isPath := test.(*path); isPath {
			l = p.impliedLookup()
		}
		// One with a constant, such as @type = 'x', is likely to leave too many nodes.
		if l != nil && !readsOf(l.probe).isFixed() {
			return l
		}
	}
	return nil
}

// impliedLookup finds a lookup in a step's predicates, and puts the way there before its key.
func (p *path) impliedLookup() *lookup {
	var way []*step
	for _, s := range p.steps {
		if p.start != nil || !s.axis.goesDown() {
			return nil
		}
		way = append(way, &step{axis: s.axis, test: s.test})
		for _, predicate := range s.filters {
			l := impliedLookup(predicate)
			if l == nil {
				continue
			}
			if key, isPath := l.key.(*path); isPath && key.start == nil {
				l.key = &path{steps: slices.Concat(way, key.steps)}
				return l
			}
		}
	}
	return nil
}

// search is a lookup that is ready to be made.
type search struct {
	index index
	about topic
	probe Value
}

// prepare evaluates the probe, and finds the index on nodes. If there is none yet, it leaves
// the question with the sieve.
func (l *lookup) prepare(e *evaluation, s *sieve, nodes NodeSet) (_ search, isReady bool) {
	var probe Value
	if l.probeReadsRoot && !nodes.isInOneDocument() || !e.try(func() { probe = l.probe.eval(e, focus{node: nodes[0]}) }) {
		return search{}, false
	}
	about := topicTextIndex
	switch value := probe.(type) {
	case Boolean:
		return search{}, false
	case Number, longDecimal:
		about = topicNumberIndex
	case NodeSet:
		if len(value) == 1 {
			probe = String(e.text(value[0])) // so that rows with one value ask one question
		}
	}
	if kindOf(l.key) == KindNumber {
		about = topicNumberIndex
	}

	q := e.ask(&l.site, about, nodes)
	a := e.recall(q, len(nodes), func() *answer { return e.buildIndex(nodes, l.key, about) })
	if a == nil {
		s.unanswered = append(s.unanswered, q)
		return search{}, false
	}
	return search{index: a.index, about: about, probe: probe}, true
}

// lookUp returns the nodes that meet any of a condition's lookups.
func (c *condition) lookUp(e *evaluation, s *sieve, nodes NodeSet) (found NodeSet, isKnown bool) {
	var searches []search
	var probes []Value
	for _, l := range c.lookups {
		if ready, isReady := l.prepare(e, s, nodes); isReady {
			searches = append(searches, ready)
			probes = append(probes, ready.probe)
		}
	}
	if len(searches) < len(c.lookups) {
		return nil, false
	}
	return e.remember(&c.site, nodes, probes, func() Value { return e.merge(searches) }).(NodeSet), true
}

// merge returns all that the searches find. One bucket is not copied.
func (e *evaluation) merge(searches []search) NodeSet {
	var buckets []NodeSet
	for _, s := range searches {
		seen := map[atom]bool{}
		e.atoms(s.probe, s.about, func(k atom) bool {
			if bucket := s.index[k]; len(bucket) > 0 && !seen[k] {
				seen[k] = true
				buckets = append(buckets, bucket)
			}
			return true
		})
	}
	return e.unite(buckets...)
}

func (s NodeSet) isInOneDocument() bool { return s[0].document == s[len(s)-1].document }
