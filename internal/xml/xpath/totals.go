package xpath

import (
	"math"
	"unsafe"
)

// fold is a function, such as sum(), that combines the numbers of nodes from first to last.
type fold struct {
	start   numeric
	combine func(e *evaluation, total, next numeric) numeric
	// rounds means that the order of the numbers can change the result.
	rounds bool
}

var (
	adding     = fold{combine: (*evaluation).add, rounds: true}
	minimizing = fold{start: numeric{float: math.Inf(1)}, combine: lesser}
	maximizing = fold{start: numeric{float: math.Inf(-1)}, combine: greater}
)

func (e *evaluation) add(a, b numeric) numeric { return e.calculate("+", a, b) }

// lesser and greater give NaN if either number is.
func lesser(_ *evaluation, a, b numeric) numeric {
	if a.digits == "" && b.digits == "" {
		return numeric{float: math.Min(a.float, b.float)}
	}
	if b.isNaN() || b.less(a) {
		return b
	}
	return a
}

func greater(e *evaluation, a, b numeric) numeric {
	return lesser(e, a.negated(), b.negated()).negated()
}

// totals are the running results of a fold over a list, so that sum(preceding-sibling::a/q)
// does not start again for each row.
type totals struct {
	before []numeric // before[i] is of the nodes before the ith
	from   []numeric // from[i] is of the ith and later ones; nil if that could round differently
}

// fold combines the nodes of the first argument.
func (i invocation) fold(f fold) numeric {
	nodes := i.nodes()
	w := i.windowOn(nodes)
	if w.isPartial() && (w.from == 0 || w.to == len(w.whole)) {
		q := i.ask(&i.call.site, topicTotals, w.whole)
		a := i.recall(q, len(w.whole), func() *answer { return i.buildTotals(w.whole, f) })
		switch {
		case a == nil:
			i.pay(q, len(nodes))
		case w.from == 0:
			return a.totals.before[w.to]
		case a.totals.from != nil:
			return a.totals.from[w.from]
		}
	}
	total := f.start
	i.each(nodes, func(text string) {
		total = f.combine(i.evaluation, total, i.parseNumeric(text))
	})
	return total
}

func (e *evaluation) buildTotals(nodes NodeSet, f fold) *answer {
	numbers := make([]numeric, 0, len(nodes))
	e.each(nodes, func(text string) {
		numbers = append(numbers, e.parseNumeric(text))
	})
	t := &totals{before: make([]numeric, len(numbers)+1)}
	t.before[0] = f.start
	for i, number := range numbers {
		t.before[i+1] = f.combine(e, t.before[i], number)
	}
	if !f.rounds || addsExactly(numbers) {
		t.from = make([]numeric, len(numbers)+1)
		t.from[len(numbers)] = f.start
		for i := len(numbers) - 1; i >= 0; i-- {
			t.from[i] = f.combine(e, t.from[i+1], numbers[i])
		}
	}
	return &answer{totals: t, size: int(unsafe.Sizeof(numeric{})) * (len(t.before) + len(t.from))}
}

// addsExactly reports whether the numbers are whole, and so small that no sum of them is rounded.
func addsExactly(numbers []numeric) bool {
	total := 0.0
	for _, number := range numbers {
		if number.float != math.Trunc(number.float) || number.digits != "" {
			return false
		}
		total += math.Abs(number.float)
	}
	return total < 1<<53
}
