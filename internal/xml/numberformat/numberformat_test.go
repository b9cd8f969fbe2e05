package numberformat

import (
	"math"
	"testing"
)

// The values are those of Java's DecimalFormat.
var pictures = []struct {
	number        float64
	picture, want string
}{
	{1234.5, "#,##0.00", "1,234.50"},
	{1234567, "#,##,###", "1,234,567"},
	{0.5, "#.##", "0.5"},
	{0.5, "#.00", ".50"},
	{5, ".##", "5.0"},
	{0, "#", "0"},
	{5, "000.", "005."},
	{2.5, "0", "2"},
	{0.375, "0.00", "0.38"},
	{-5, "#;#", "-5"},
	{-5, "$#;(#)", "(5)"},
	{-5, "$#;", "-$5"},
	{-0.001, "0.0", "-0.0"},
	{5, "'#'# o''clock", "#5 o'clock"},
	{0.256, "#%", "26%"},
	{0.256, "#‰", "256‰"},
	{5, "#'%'", "5%"},
	{1e21, "0", "1000000000000000000000"},
	{math.Inf(-1), "0 m", "-Infinity m"},
	{math.NaN(), "0 m", "NaN"},
}

func TestPictures(t *testing.T) {
	for _, c := range pictures {
		p, err := Default.Parse(c.picture)
		if err != nil || p.Format(c.number) != c.want {
			t.Errorf("%v by %s is %s, %v; want %s", c.number, c.picture, p.Format(c.number), err, c.want)
		}
	}
	for _, picture := range []string{"0#", "#.#0", "0.0E0", "000-000", "#;#;#"} {
		if _, err := Default.Parse(picture); err == nil {
			t.Error(picture, "is taken")
		}
	}
	arabic := Default
	arabic.Zero = '٠'
	if p, err := arabic.Parse("#,٠٠٠"); err != nil || p.Format(1024) != "١,٠٢٤" {
		t.Error(p.Format(1024), err)
	}
}

func TestLists(t *testing.T) {
	for _, c := range []struct {
		format  string
		numbers []float64
		want    string
	}{
		{"", []float64{1, 2}, "1.2"},
		{"(a-I)", []float64{28, 1994, 4}, "(ab-MCMXCIV-IV)"},
		{"A", []float64{26, 27, 702, 703, 0}, "Z.AA.ZZ.AAA.0"},
		{"i. ", []float64{49, 6000}, "xlix.6000. "},
		{"001", []float64{7, 1234}, "007.1234"},
		{"٠١", []float64{7}, "٠٧"},
		{"α", []float64{25}, "αα"},
		{"#x7", []float64{3}, "#3"},
	} {
		if got := ParseList(c.format).Format(c.numbers); got != c.want {
			t.Errorf("%v by %q is %s, want %s", c.numbers, c.format, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range pictures {
		f.Add(c.picture, c.number)
	}
	f.Fuzz(func(t *testing.T, text string, number float64) {
		if p, err := Default.Parse(text); err == nil && p.Format(number) == "" {
			t.Error("the picture writes nothing")
		}
		if ParseList(text).Format([]float64{math.Abs(math.Round(number)), 1}) == "" {
			t.Error("the list is empty")
		}
	})
}
