package htmltree

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"golang.org/x/net/html"
)

func TestFragment(t *testing.T) {
	root, err := html.Parse(strings.NewReader(`<P ID=a 1x=b xmlns=u>one<o:p>two</o:p><br><!-- c -->`))
	if err != nil {
		t.Fatal(err)
	}
	contents, err := (&Page{Root: root}).Fragment(xmltree.Unmetered)
	want := `<html><head/><body><p id="a">onetwo<br/></p></body></html>`
	if err != nil || contents.String() != want {
		t.Errorf("got %s, %v", contents, err)
	}
}
