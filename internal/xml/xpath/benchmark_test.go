package xpath

import (
	"strings"
	"testing"
)

func BenchmarkEval(b *testing.B) {
	root := rootOf(b, "<r>"+strings.Repeat(`<item id="a-1"><name>Nut</name><qty>12</qty></item>`, 100)+"</r>")
	var compiled []*Expr
	for _, source := range []string{"/r/item/name", "sum(//qty)", "//item[@id = 'a-1' and qty > 3][last()]", "//item[name = //name]"} {
		x, err := Compile(source, host{})
		if err != nil {
			b.Fatal(err)
		}
		compiled = append(compiled, x)
	}
	for b.Loop() {
		for _, x := range compiled {
			if _, err := x.Eval(b.Context(), frame{}, Focus{Node: root, Position: 1, Size: 1}); err != nil {
				b.Fatal(err)
			}
		}
	}
}
