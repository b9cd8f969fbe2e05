//go:build interop

package c14n

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

// This needs xmllint, from Debian's libxml2-utils.

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(4) {
		text.WriteString(pick(r, "x", " ", "\t", "\r\n", "\r", "&#13;", "&#10;", "&#9;", "&amp;", "&lt;", ">", "&quot;", "&apos;", "é", "𝄞", "a:b"))
	}
	return text.String()
}

// randomElement may use the prefixes a, b and c, which the root declares.
func randomElement(r *rand.Rand, depth int) string {
	name := pick(r, "", "", "a:", "b:", "c:") + pick(r, "e", "f")
	var attributes []string
	for _, prefix := range []string{"", ":a", ":b", ":c"} {
		switch {
		case prefix == "" && r.IntN(6) == 0:
			attributes = append(attributes, `xmlns=""`)
		case r.IntN(4) == 0, depth == 0 && prefix != "":
			attributes = append(attributes, fmt.Sprintf(`xmlns%s="urn:%s"`, prefix, pick(r, "1", "2", "3")))
		}
	}
	for _, attribute := range []string{"k", "K", "é", "a:m", "b:l", "c:n", "xml:lang"} {
		if r.IntN(4) == 0 {
			quote := pick(r, `"`, `'`)
			attributes = append(attributes, attribute+pick(r, "=", " = ")+quote+randomText(r)+quote)
		}
	}
	r.Shuffle(len(attributes), func(i, j int) { attributes[i], attributes[j] = attributes[j], attributes[i] })

	var content strings.Builder
	for range r.IntN(5 - depth) {
		content.WriteString(pick(r, randomText(r), "", "<![CDATA[<&>]]>", "<!-- <c> -->", "<?p?>", "<?p  x <?>"))
		content.WriteString(randomElement(r, depth+1))
	}
	return "<" + name + " " + strings.Join(attributes, " ") + ">" + content.String() + randomText(r) + "</" + name + ">"
}

// FuzzInteropXmllint runs its seeds as a test. To go on from them: go test -tags interop -fuzz Xmllint
func FuzzInteropXmllint(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		f.Add(randomElement(r, 0))
	}
	if _, err := exec.LookPath("xmllint"); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		document, err := xmltree.ParseString(text, xmltree.Limits{})
		// xmllint writes a whole document, with what is around its root.
		if err != nil || document.Root.PrevSibling != nil || document.Root.NextSibling != nil || xmltree.Order(document.Root) > 0 {
			t.Skip()
		}
		for flag, method := range map[string]Method{"--exc-c14n": {WithComments: true}, "--c14n": {WithComments: true, IsInclusive: true}} {
			var complaints strings.Builder
			xmllint := exec.CommandContext(t.Context(), "xmllint", "--nonet", flag, "-")
			xmllint.Stdin = strings.NewReader(text)
			xmllint.Stderr = &complaints
			want, err := xmllint.Output()
			// It takes only namespaces that are absolute URIs, and unlike the standard it does not escape them.
			if err != nil || complaints.Len() > 0 || strings.Contains(namespacesIn(document.Root), "&") {
				t.Skip(&complaints)
			}
			if got := canonical(t, method, document.Fragment()); got != string(want) {
				t.Errorf("%s of\n%s is\n%s, want\n%s", flag, text, got, want)
			}
		}
	})
}

func namespacesIn(n *xmltree.Node) (all string) {
	for _, a := range n.Attr {
		if _, declares := xmltree.Declares(a); declares {
			all += a.Value
		}
	}
	for child := range xmltree.Elements(n) {
		all += namespacesIn(child)
	}
	return all
}
