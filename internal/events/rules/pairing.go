package rules

// This file has the operators that pair an occurrence of one operand with one of another.
// An occurrence that finds no partner waits in the node's pool until its window closes.

// stepUnordered is conj, causes and concurrent, whose operands may come in either order.
func (n *node) stepUnordered(at *instant) []*occurrence {
	n.waiting.expire(at.time)

	var found []*occurrence
	lefts := n.inputs[0].step(at)
	rights := n.inputs[1].step(at)
	for leftTwins, rightTwins := range interleave(lefts, rights) {
		both := n.pair(rightTwins, leftSide)
		if both == nil {
			both = n.pair(leftTwins, rightSide)
		}
		if both != nil {
			found = append(found, both)
			continue
		}
		n.waiting.addAll(leftTwins, leftSide, n.dueAfter(at))
		n.waiting.addAll(rightTwins, rightSide, n.dueAfter(at))
	}
	return found
}

// stepOrdered is seq and neg, whose left operand must end before the right one starts.
func (n *node) stepOrdered(at *instant) []*occurrence {
	n.waiting.expire(at.time)
	if n.op == opNeg {
		n.forbidden.expire(at.time)
		forbidden := n.inputs[2].step(at)
		n.forbidden.addAll(forbidden, leftSide, n.dueAfter(at))
	}

	// Those that begin a pair wait until the instant is over, as none of it follows them.
	var found, beginnings []*occurrence
	lefts := n.inputs[0].step(at)
	rights := n.inputs[1].step(at)
	for leftTwins, rightTwins := range interleave(lefts, rights) {
		if both := n.pair(rightTwins, leftSide); both != nil {
			found = append(found, both)
		} else {
			beginnings = append(beginnings, leftTwins...)
		}
	}
	n.waiting.addAll(beginnings, leftSide, n.dueAfter(at))
	return found
}

// pair joins one of the twins with a partner that waits on the given side, or returns nil.
func (n *node) pair(twins []*occurrence, partnerSide side) *occurrence {
	for _, o := range twins {
		if o.end-o.start > int64(n.span) {
			continue // it is longer than the window by itself
		}
		if both := n.pairOne(o, partnerSide); both != nil {
			return both
		}
	}
	return nil
}

// pairOne consumes the first waiting partner that fits o, and returns the pair. If none fits, it returns nil.
func (n *node) pairOne(o *occurrence, partnerSide side) *occurrence {
	for partner := range n.waiting.partners(partnerSide, o, n.recent) {
		if o.end-partner.start > int64(n.span) {
			n.waiting.remove(partner) // it started too long ago for any later pair too
			continue
		}

		left := partner.occurrence
		right := o
		if partnerSide == rightSide {
			left, right = right, left
		}
		if !n.relates(left, right) {
			isOrdered := n.op == opSeq || n.op == opNeg
			if isOrdered && !n.recent {
				break // the other partners ended later still
			}
			continue
		}

		both := n.scope.join(left, right, n.ownTests)
		if both == nil {
			continue
		}
		if n.op == opNeg && n.isPrevented(partner, both) {
			continue
		}
		n.waiting.consume(partner)
		return both
	}
	return nil
}

// relates reports whether two occurrences stand in the order that the operator asks for.
func (n *node) relates(left, right *occurrence) bool {
	switch n.op {
	case opSeq, opNeg:
		return left.end < right.start
	case opCauses:
		return left.causes(right)
	case opConcurrent:
		return !left.causes(right) && !right.causes(left)
	}
	return true
}

// isPrevented looks for what neg forbids, from the pair's first occurrence until now.
// If first can never make a pair again, it is dropped, so that later searches need not meet it.
func (n *node) isPrevented(first *entry, both *occurrence) bool {
	for forbidden := range n.forbidden.partners(leftSide, both, newestFirst) {
		if forbidden.end < first.end {
			break
		}
		if forbidden.isPartOf(first.occurrence) || !n.inhibits(forbidden.occurrence, both) {
			continue
		}
		sharedWithSecond := forbidden.bound & sometimesBound(n.operands[1].shapes)
		preventsEveryPair := forbidden.pending == 0 && sharedWithSecond.isSubsetOf(first.bound)
		if preventsEveryPair {
			n.waiting.remove(first)
		}
		return true
	}
	return false
}
