package xpath

import (
	"errors"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func lend(t *testing.T, pool *xmltree.Pool, text string) (xmltree.Fragment, Node) {
	t.Helper()
	document, err := xmltree.ParseString(text, xmltree.Limits{Pool: pool})
	if err != nil {
		t.Fatal(err)
	}
	root, err := Root(document.Fragment(), xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	return document.Fragment(), root
}

// valueFrame gives every variable one value.
type valueFrame struct {
	frame
	value Value
}

func (f valueFrame) Variable(int) Value { return f.value }

func TestLentNodesHaveTheUsualNames(t *testing.T) {
	_, root := lend(t, new(xmltree.Pool), "<a>text<!--comment--><?target x?></a>")
	got := host{}.mustEval(t, "concat(name(a/text()), '|', name(a/comment()), '|', name(a/processing-instruction()))", root)
	if got != String("||target") {
		t.Errorf("got %q", got)
	}
}

func TestReleasedNodesAreRefused(t *testing.T) {
	pool := new(xmltree.Pool)
	contents, root := lend(t, pool, "<a><b>mine</b></a>")
	selected := host{}.mustEval(t, "a", root).(NodeSet)
	pool.Release()
	_, live := lend(t, new(xmltree.Pool), "<a><b>theirs</b></a>")

	path, _ := Compile("a/b", host{})
	variable, _ := Compile("$two/b", host{})
	failures := map[string]error{}
	_, failures["Root"] = Root(contents, xmltree.Unmetered)
	_, failures["Nodes"] = Nodes(contents, xmltree.Unmetered)
	_, failures["Holds"] = path.Holds(t.Context(), contents, xmltree.Limits{})
	_, failures["Eval"] = path.Eval(t.Context(), frame{}, Focus{Node: root})
	_, failures["a variable"] = variable.Eval(t.Context(), valueFrame{value: selected}, Focus{Node: live})
	b := xmltree.NewBuilder(xmltree.Unmetered)
	selected[0].CopyTo(b)
	failures["CopyTo"] = b.Err()
	content, _ := selected[0].Content()
	failures["Content"] = content.Err()

	for route, err := range failures {
		if !errors.Is(err, xmltree.ErrReleased) {
			t.Errorf("%s: got %v", route, err)
		}
	}
	if got := selected.String(); got != "" {
		t.Errorf("String: got %q", got)
	}
}
