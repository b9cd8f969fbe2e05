package exslt

import (
	"math"
	"math/rand/v2"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

var mathFunctions = module{
	"min":      added("min"),
	"max":      added("max"),
	"highest":  extremes(math.Max),
	"lowest":   extremes(math.Min),
	"abs":      ofNumber(math.Abs),
	"sqrt":     ofNumber(math.Sqrt),
	"log":      ofNumber(math.Log),
	"exp":      ofNumber(math.Exp),
	"sin":      ofNumber(math.Sin),
	"cos":      ofNumber(math.Cos),
	"tan":      ofNumber(math.Tan),
	"asin":     ofNumber(math.Asin),
	"acos":     ofNumber(math.Acos),
	"atan":     ofNumber(math.Atan),
	"atan2":    ofTwoNumbers(math.Atan2),
	"power":    ofTwoNumbers(math.Pow),
	"constant": pure(2, 2, xpath.KindNumber, constant),
	"random":   {Result: xpath.KindNumber, Call: random},
}

func ofNumber(f func(float64) float64) xpath.Extension {
	return pure(1, 1, xpath.KindNumber, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
		return xpath.Number(f(xpath.LenientNumber(a[0]))), nil
	})
}

func ofTwoNumbers(f func(x, y float64) float64) xpath.Extension {
	return pure(2, 2, xpath.KindNumber, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
		x := xpath.LenientNumber(a[0])
		y := xpath.LenientNumber(a[1])
		if math.IsNaN(x) || math.IsNaN(y) { // of which the 0th power would be 1
			return xpath.Number(math.NaN()), nil
		}
		return xpath.Number(f(x, y)), nil
	})
}

// extremes selects the nodes that have the best value, and none if any is no number.
func extremes(better func(x, y float64) float64) xpath.Extension {
	return pure(1, 1, xpath.KindNodeSet, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
		nodes, err := a.nodes(0)
		var found xpath.NodeSet
		var best float64
		for i, n := range nodes {
			value := xpath.ParseLeniently(n.String())
			switch {
			case math.IsNaN(value):
				return xpath.NodeSet{}, nil
			case i == 0 || better(best, value) != best:
				best = value
				found = append(found[:0], n)
			case value == best:
				found = append(found, n)
			}
		}
		return found, err
	})
}

// constants has SQRRT2 as EXSLT spells it.
var constants = map[string]float64{
	"PI": math.Pi, "E": math.E, "SQRRT2": math.Sqrt2, "SQRT2": math.Sqrt2, "LN2": math.Ln2, "LN10": math.Ln10,
	"LOG2E": math.Log2E, "SQRT1_2": 1 / math.Sqrt2,
}

// constant cuts the number off after as many characters as the precision says.
func constant(_ xmltree.Meter, a arguments) (xpath.Value, error) {
	value, exists := constants[a[0].String()]
	precision := xpath.LenientNumber(a[1])
	if !exists || !(precision >= 1) {
		return xpath.Number(math.NaN()), nil
	}
	digits := xpath.Number(value).String()
	return xpath.Number(xpath.String(digits[:int(min(precision, float64(len(digits))))]).Number()), nil
}

func random(frame xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
	value := xpath.Number(rand.Float64())
	ctx := frame.(functions.Frame).Context()
	request.From(ctx).Recorder.NoteRandom(ctx, value.String())
	return value, nil
}
