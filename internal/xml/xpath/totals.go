package xpath

import "math"

// fold is a function, such as sum(), that combines the numbers of nodes from first to last.
type fold struct {
	start   float64
	combine func(total, next float64) float64
	// rounds means that the order of the numbers can change the result.
	rounds bool
}

var (
	adding     = fold{combine: func(total, next float64) float64 { return total + next }, rounds: true}
	minimizing = fold{start: math.Inf(1), combine: math.Min}
	maximizing = fold{start: math.Inf(-1), combine: math.Max}
)

// totals are the running results of a fold over a list, so that sum(preceding-sibling::a/q)
// does not start again for each row.
type totals struct {
	before []float64 // before[i] is of the nodes before the ith
	from   []float64 // from[i] is of the ith and later ones; nil if that could round differently
}

// fold combines the nodes of the first argument.
func (i invocation) fold(f fold) float64 {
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
		total = f.combine(total, i.parseNumber(text))
	})
	return total
}

func (e *evaluation) buildTotals(nodes NodeSet, f fold) *answer {
	numbers := make([]float64, 0, len(nodes))
	e.each(nodes, func(text string) {
		numbers = append(numbers, e.parseNumber(text))
	})
	t := &totals{before: make([]float64, len(numbers)+1)}
	t.before[0] = f.start
	for i, number := range numbers {
		t.before[i+1] = f.combine(t.before[i], number)
	}
	if !f.rounds || addsExactly(numbers) {
		t.from = make([]float64, len(numbers)+1)
		t.from[len(numbers)] = f.start
		for i := len(numbers) - 1; i >= 0; i-- {
			t.from[i] = f.combine(t.from[i+1], numbers[i])
		}
	}
	return &answer{totals: t, size: 8 * (len(t.before) + len(t.from))}
}

// addsExactly reports whether the numbers are whole, and so small that no sum of them is rounded.
func addsExactly(numbers []float64) bool {
	total := 0.0
	for _, number := range numbers {
		if number != math.Trunc(number) {
			return false
		}
		total += math.Abs(number)
	}
	return total < 1<<53
}
