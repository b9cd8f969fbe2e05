package xmltree

import (
	"strings"
	"testing"
)

// BenchmarkMerge does what a script does: it parses two replies into a pool,
// gathers their items under one element, writes that and releases the pool.
func BenchmarkMerge(b *testing.B) {
	reply := "<r>" + strings.Repeat(`<item id="a-1"><name>Nut &amp; bolt</name><qty>12</qty></item>`, 100) + "</r>"
	var out []byte
	for b.Loop() {
		pool := new(Pool)
		builder := pool.NewBuilder(Unmetered)
		builder.Start(Name{Local: "merged"})
		for range 2 {
			document, err := ParseString(reply, Limits{Pool: pool})
			if err != nil {
				b.Fatal(err)
			}
			builder.Append(Inside(document.Root))
		}
		builder.End()
		merged, err := builder.Fragment()
		if err != nil {
			b.Fatal(err)
		}
		if out, err = Append(out[:0], merged, Unmetered); err != nil {
			b.Fatal(err)
		}
		pool.Release()
	}
}

// BenchmarkWrite uses single quotes, so that the writer must walk every node.
func BenchmarkWrite(b *testing.B) {
	text := "<r>" + strings.Repeat(`<item id='a-1'><name lang='en'>Nut &amp; bolt</name></item>`, 300) + "</r>"
	contents := mustParse(b, text).Fragment()
	var out []byte
	for b.Loop() {
		out, _ = Append(out[:0], contents, Unmetered)
	}
}
