package xpath

import "math"

// compare follows section 3.4 of XPath 1.0: a comparison with a node-set is true
// if it is true of any one of the nodes.
func (b *binary) compare(e *evaluation, f focus, left, right Value) bool {
	leftSet, leftIsSet := left.(NodeSet)
	rightSet, rightIsSet := right.(NodeSet)
	_, leftIsBoolean := left.(Boolean)
	_, rightIsBoolean := right.(Boolean)
	switch {
	case leftIsSet && rightIsBoolean, leftIsBoolean && rightIsSet:
		return b.compareAtoms(e, Boolean(left.Boolean()), Boolean(right.Boolean()))
	case len(leftSet) < e.few && len(rightSet) < e.few:
		return b.compareEach(e, f, left, right)
	case len(leftSet) < e.few || len(rightSet) < e.few:
		return b.compareLong(e, f, left, right)
	}
	return e.remember(&b.site, leftSet, []Value{right}, func() Value {
		return Boolean(b.compareLong(e, f, left, right))
	}).Boolean()
}

// compareLong compares values of which one is a long node-set, by what the cache knows of that.
func (b *binary) compareLong(e *evaluation, f focus, left, right Value) bool {
	long, _ := left.(NodeSet)
	longTerm := b.left
	other := right
	longIsLeft := true
	if nodes, _ := right.(NodeSet); len(nodes) > len(long) {
		long = nodes
		longTerm = b.right
		other = left
		longIsLeft = false
	}

	if _, isSet := other.(NodeSet); isSet && e.hasDigest(longTerm, f) {
		return b.compareEach(e, f, left, right)
	}

	var q question
	if b.operator == "=" {
		w := e.windowOn(long)
		about := topicTextIndex
		if isNumber(other) {
			about = topicNumberIndex
		}
		q = e.ask(&b.site, about, w.whole)
		// The key is a path of no steps, which is the node itself.
		if a := e.recall(q, len(w.whole), func() *answer { return e.buildIndex(w.whole, &path{}, about) }); a != nil {
			found := false
			e.atoms(other, about, func(k atom) bool {
				found = len(w.cut(a.index[k])) > 0
				return !found
			})
			return found
		}
	} else {
		q = e.ask(&b.site, topicDigest, long)
		if a := e.recall(q, len(long), func() *answer { return e.buildDigest(long) }); a != nil {
			return b.compareDigest(e, a.digest, other, longIsLeft)
		}
	}
	before := e.work
	holds := b.compareEach(e, f, left, right)
	e.pay(q, e.work-before)
	return holds
}

// compareEach goes through the nodes of whichever sides are node-sets. The other is then no boolean.
func (b *binary) compareEach(e *evaluation, f focus, left, right Value) bool {
	leftSet, leftIsSet := left.(NodeSet)
	rightSet, rightIsSet := right.(NodeSet)
	switch {
	case leftIsSet && rightIsSet:
		return b.compareSets(e, f, left, right)
	case leftIsSet:
		return e.some(leftSet, func(text string) bool {
			return b.compareAtoms(e, String(text), right)
		})
	case rightIsSet:
		return e.some(rightSet, func(text string) bool {
			return b.compareAtoms(e, left, String(text))
		})
	}
	return b.compareAtoms(e, left, right)
}

// compareAtoms compares two values of which neither is a node-set.
func (b *binary) compareAtoms(e *evaluation, left, right Value) bool {
	switch b.operator {
	case "=":
		return e.equal(left, right)
	case "!=":
		return !e.equal(left, right)
	}
	return b.compareNumbers(e.numeric(left), e.numeric(right))
}

func (b *binary) compareNumbers(left, right numeric) bool {
	switch b.operator {
	case "<":
		return left.less(right)
	case "<=":
		return left == right || left.less(right)
	case ">":
		return right.less(left)
	}
	return left == right || right.less(left)
}

// equal compares as booleans if either side is one, else as numbers if either is one, else as strings.
func (e *evaluation) equal(left, right Value) bool {
	switch {
	case either[Boolean](left, right):
		return left.Boolean() == right.Boolean()
	case isNumber(left) || isNumber(right):
		return e.numeric(left) == e.numeric(right)
	}
	return left.String() == right.String()
}

func either[T Value](left, right Value) bool {
	_, leftIs := left.(T)
	_, rightIs := right.(T)
	return leftIs || rightIs
}

// digest is what comparisons need to know of a node-set.
type digest struct {
	texts           map[string]bool
	least, greatest numeric // of the texts that are numbers; NaN if none is
	hasNaN          bool    // some text is not a number
}

func newDigest(size int) *digest {
	return &digest{texts: make(map[string]bool, size), least: numeric{float: math.NaN()}, greatest: numeric{float: math.NaN()}}
}

func (d *digest) add(text string, number numeric) {
	d.texts[text] = true
	d.hasNaN = d.hasNaN || number.isNaN()
	if number.less(d.least) || d.least.isNaN() {
		d.least = number
	}
	if d.greatest.less(number) || d.greatest.isNaN() {
		d.greatest = number
	}
}

// buildDigest makes a digest for any operator but "=". Two texts are enough to answer "!=".
func (e *evaluation) buildDigest(nodes NodeSet) *answer {
	a := &answer{digest: newDigest(0)}
	e.each(nodes, func(text string) {
		known := len(a.digest.texts)
		a.digest.add(text, e.parseNumeric(text))
		switch added := len(a.digest.texts) > known; {
		case added && known == 2:
			delete(a.digest.texts, text)
		case added:
			a.size += bucketSize + len(text)
		}
	})
	return a
}

// compareSets digests one side, so that it costs the sum of the sizes and not
// their product.
func (b *binary) compareSets(e *evaluation, f focus, left, right Value) bool {
	leftSet := left.(NodeSet)
	rightSet := right.(NodeSet)
	if len(leftSet) == 0 || len(rightSet) == 0 {
		return false
	}
	if len(leftSet) == 1 && len(rightSet) == 1 {
		return b.compareAtoms(e, String(left.String()), String(right.String()))
	}

	// The digest of an invariant is remembered, so that is the better side to take. Else the shorter is.
	_, leftIsInvariant := b.left.(*invariant)
	_, rightIsInvariant := b.right.(*invariant)
	if leftIsInvariant || !rightIsInvariant && len(leftSet) < len(rightSet) {
		return b.compareDigest(e, e.digest(b.left, f, leftSet), right, true)
	}
	return b.compareDigest(e, e.digest(b.right, f, rightSet), left, false)
}

// compareDigest compares a digested node-set with a value that is no boolean.
// Against a number, the operator is not "=".
func (b *binary) compareDigest(e *evaluation, d *digest, other Value, digestIsLeft bool) bool {
	withNumber := func(number numeric) bool {
		switch {
		case b.operator == "!=":
			return d.hasNaN || d.least != number || d.greatest != number
		case digestIsLeft:
			return b.compareNumbers(d.least, number) || b.compareNumbers(d.greatest, number)
		}
		return b.compareNumbers(number, d.least) || b.compareNumbers(number, d.greatest)
	}
	withText := func(text string) bool {
		switch b.operator {
		case "=":
			return d.texts[text]
		case "!=":
			return len(d.texts) > 1 || len(d.texts) == 1 && !d.texts[text]
		}
		return withNumber(e.parseNumeric(text))
	}
	switch other := other.(type) {
	case NodeSet:
		return e.some(other, withText)
	case Number, longDecimal:
		return withNumber(e.numeric(other))
	}
	return withText(other.String())
}

// hasDigest reports whether source is an invariant that this evaluation has digested already.
func (e *evaluation) hasDigest(source term, f focus) bool {
	i, is := source.(*invariant)
	return is && i.memo(e, f).digest != nil
}

// digest returns the digest of nodes, which are the value of source.
func (e *evaluation) digest(source term, f focus, nodes NodeSet) *digest {
	known := &memo{}
	if i, is := source.(*invariant); is {
		known = i.memo(e, f)
	}
	if known.digest == nil {
		known.digest = newDigest(len(nodes))
		e.each(nodes, func(text string) { known.digest.add(text, e.parseNumeric(text)) })
	}
	return known.digest
}
