package htmltree

import "testing"

func TestTreeSize(t *testing.T) {
	for _, c := range []struct {
		page   string
		nodes  int
		copied string // the start tags that are copied into later blocks
	}{
		{"", 0, ""},
		{"<p>a</p>", 2, ""},
		{"<b>a</b><p>b", 4, ""},
		{"<b><p>a<p>b", 7, "<b><b>"},
		{"<b><b><b><b><p>a", 9, "<b><b><b>"},
		{"<a id=1><a id=2><p>a", 5, "<a id=2>"},
		{"<b><table><td><p>a", 5, ""},
		{"<b><table></table><p>a", 5, "<b>"},
	} {
		want := c.nodes*nodeSize + len(c.copied) + 2*len(c.page)
		if got := treeSize(c.page); got != want {
			t.Errorf("%s: got %d, want %d", c.page, got, want)
		}
	}
}
