package xpath

// invariant is a part of a predicate that has the same value for every node of
// a document, and so is worked out once.
type invariant struct{ inner term }

// memoKey includes the document because an absolute path has a value in each.
type memoKey struct {
	term     *invariant
	document *document
}

// memo is what is remembered of an invariant.
type memo struct {
	value  Value
	digest *digest // made when the value is first compared with a node-set
}

func (i *invariant) eval(e *evaluation, f focus) Value { return i.memo(e, f).value }

func (i *invariant) memo(e *evaluation, f focus) *memo {
	key := memoKey{term: i, document: f.node.document}
	m := e.memos[key]
	if m == nil {
		m = &memo{value: i.inner.eval(e, f)}
		if e.memos == nil {
			e.memos = map[memoKey]*memo{}
		}
		e.memos[key] = m
	}
	return m
}
