package xpath

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// decimalValue returns the expression's value as a string, or its error.
func decimalValue(t *testing.T, source string, at Node) string {
	t.Helper()
	x, err := CompileDecimal(source, host{})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	value, err := x.Eval(t.Context(), frame{}, Focus{at, 1, 1})
	if err != nil {
		return strings.TrimPrefix(err.Error(), fmt.Sprintf("in %q: ", source))
	}
	return value.String()
}

func TestDecimalArithmetic(t *testing.T) {
	root := rootOf(t, `<r><p>0.10</p><p> .20 </p><p>1.10</p><id>9007199254740993</id><id>9007199254740992.0</id><huge>`+strings.Repeat("9", 7000)+`</huge></r>`)
	for source, want := range map[string]string{
		"/r/p[3] * 3":                               "3.3",
		"0.1 + 0.2 = 0.3":                           "true",
		"1234567890123456.78 + 0.01":                "1234567890123456.79",
		"-1234567890123456.78":                      "-1234567890123456.78",
		"2 div 3":                                   "0.6666666666666666666666666666666667",
		"-5.5 mod 2":                                "-1.5",
		"sum(/r/p)":                                 "1.4",
		"avg(/r/p[position() < 3])":                 "0.15",
		"sum(/r/id)":                                "18014398509481985",
		"max(/r/id)":                                "9007199254740993",
		"min(/r/id)":                                "9007199254740992",
		"number(/r/id)":                             "9007199254740993",
		"abs(-9007199254740993)":                    "9007199254740993",
		"/r/p[0.5 * 4]":                             " .20 ",
		"count(/r/p[1.00000000000000000001])":       "0",
		"count(/r/id[. = 9007199254740993])":        "1",
		"/r/id[1] > /r/id[2]":                       "true",
		"-9007199254740993 < -9007199254740992":     "true",
		"99999999999999999.9 >= 100000000000000000": "false",
		"concat(round(2.5), round(-2.5), round(0.4), round(-0.4))":             "3-300",
		"concat(round(1.005, 2), ' ', round(1250, -2), ' ', round(0.0004, 2))": "1.01 1300 0",
		"concat(floor(-0.99999999999999999999), ceiling(9007199254740992.1))":  "-19007199254740993",
		"ceiling(0.000000000000000000012345678901234567890)":                   "1",
		"format-number(2.675, '0.00')":                                         "2.68",
		"format-number(-0.005, '0.00')":                                        "-0.01",
		"format-number(0.00004, '0.00')":                                       "0.00",
		"format-number(0.07, '0.0%')":                                          "7.0%",
		"format-number(12345678901234567.895, '#,##0.00')":                     "12,345,678,901,234,567.90",
		"concat(/none + 1, avg(/none), sum(/none), round(/none))":              "NaNNaN0NaN",
		"1 div (0.3 - 0.1 - 0.2)":                                              "division by zero",
		"1 mod 0":                                                              "division by zero",
		"/r/huge + 1":                                                          "a number has more than 6200 digits",
		"substring(/r/huge, 3000) * substring(/r/huge, 3000)":                  "the result is beyond the range of a decimal",
	} {
		if got := decimalValue(t, source, root); got != want {
			t.Errorf("%s: got %.80s, want %s", source, got, want)
		}
	}
}

func TestDecimalsAgreeWithFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(16, 2))
	root := rootOf(t, "<r/>")
	number := func() string {
		// Few different ones, so that some are equal or nearly so. No product has more than 34 digits.
		return pick(r, "", "-") + pick(r, "0", "1", "90071992547409", "90071992547410") + pick(r, "", ".0", ".1", ".925", ".926", ".005")
	}
	for range 3000 {
		a, b := number(), number()
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		for operator, want := range map[string]*big.Rat{"+": new(big.Rat).Add(x, y), "-": new(big.Rat).Sub(x, y), "*": new(big.Rat).Mul(x, y)} {
			text := decimalValue(t, a+" "+operator+" "+b, root)
			if got, isNumber := new(big.Rat).SetString(text); !isNumber || got.Cmp(want) != 0 {
				t.Fatalf("%s %s %s: got %s", a, operator, b, text)
			}
		}
		order := x.Cmp(y)
		want := fmt.Sprint(order < 0, order <= 0, order == 0, order != 0)
		source := strings.NewReplacer("A", a, "B", b).Replace("concat(A < B, ' ', A <= B, ' ', A = B, ' ', A != B)")
		if got := decimalValue(t, source, root); got != want {
			t.Fatalf("%s: got %s", source, got)
		}
	}
}

func TestTheCacheChangesNoDecimalResult(t *testing.T) {
	r := rand.New(rand.NewPCG(16, 3))
	for range 30 {
		rounds := randomLoop(t, r)
		for range 25 {
			x, err := CompileDecimal(expand(r, "<EXPR>"), loopNames{})
			if err != nil {
				t.Fatal(err)
			}
			cache := cacheFrom(pick(r, 1, 2, 4))
			for _, round := range rounds {
				if !checkRound(t, x, round, cache) {
					return
				}
			}
		}
	}
}

// The ids are the same as doubles, so an index that went by those would be wrong or quadratic.
func TestAJoinOnLongDecimalsIsExactAndLinear(t *testing.T) {
	workFor := func(rows int) int {
		var text strings.Builder
		for i := range rows {
			fmt.Fprintf(&text, "<a><id>1%030d</id><q>0.1</q></a>", i)
		}
		x, err := CompileDecimal("count(/r/a[id = number(current()/id)]) + sum(preceding-sibling::a/q)", loopNames{})
		if err != nil {
			t.Fatal(err)
		}
		work, last := workOf(t, x, loopOver(t, "/r/a", rootOf(t, "<r>"+text.String()+"</r>")), cacheFrom(defaultFew))
		if want := fmt.Sprint(rows/10, ".9"); last.String() != want {
			t.Errorf("got %s, want %s", last, want)
		}
		return work
	}
	if small, large := workFor(200), workFor(2000); large > 13*small {
		t.Errorf("ten times the rows take %d units of work, against %d", large, small)
	}
}
