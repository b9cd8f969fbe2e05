//go:build interop

package validate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This needs xmllint, from Debian's libxml2-utils.

// textType is a simple type, with texts that fit it. Those of the other types mostly do not.
type textType struct {
	definition string
	texts      []string
}

func restriction(base, facets string) string {
	return `<x:restriction base="x:` + base + `">` + facets + `</x:restriction>`
}

var textTypes = []textType{
	{restriction("byte", ""), []string{"0", "-128", "+07", "1"}},
	{restriction("boolean", ""), []string{"true", "0"}},
	{restriction("decimal", `<x:totalDigits value="3"/><x:minExclusive value="0"/>`), []string{"1.0", "128", "0.25"}},
	{restriction("double", `<x:maxInclusive value="100"/>`), []string{"1e2", "-INF", "2.5E-7"}},
	{restriction("string", `<x:pattern value="[a-z-[aeiou]]{2}\d?"/>`), []string{"xy", "bc1"}},
	{restriction("token", `<x:enumeration value="a b"/><x:enumeration value="ab"/>`), []string{"a  b", "ab"}},
	{restriction("string", `<x:maxLength value="2"/>`), []string{"", "éé"}},
	{restriction("date", `<x:minInclusive value="2024-01-01"/>`), []string{"2024-02-29", "2027-12-31Z"}},
	{restriction("dateTime", ""), []string{"2027-01-31T24:00:00", "2023-02-28T09:30:00.5+01:00"}},
	{restriction("hexBinary", `<x:length value="1"/>`), []string{"0A", "ff"}},
	{`<x:list itemType="x:int"/>`, []string{"1 2 3", "128"}},
	{`<x:union memberTypes="x:unsignedByte x:duration"/>`, []string{"255", "P1Y"}},
}

// node is an element of a document that is being made.
type node struct {
	name, attributes, text string
	children               []*node
}

func (n *node) String() string {
	text := "<" + n.name + n.attributes + ">" + n.text
	for _, child := range n.children {
		text += child.String()
	}
	return text + "</" + n.name + ">"
}

// all returns n and its descendants.
func (n *node) all() []*node {
	nodes := []*node{n}
	for _, child := range n.children {
		nodes = append(nodes, child.all()...)
	}
	return nodes
}

// inventor makes up the parts of a schema. Each comes with a function that writes an instance of it.
type inventor struct {
	*rand.Rand
	names int
}

func pick[T any](in *inventor, among ...T) T { return among[in.IntN(len(among))] }

// name is new each time, which keeps every content model free of ambiguity.
func (in *inventor) name() string {
	in.names++
	return fmt.Sprint("e", in.names)
}

func (in *inventor) simpleType() (string, func() string) {
	t := pick(in, textTypes...)
	return `<x:simpleType>` + t.definition + `</x:simpleType>`, func() string { return pick(in, t.texts...) }
}

func (in *inventor) complexType(depth int) (string, func(*node)) {
	content, addChildren := in.group(pick(in, "sequence", "sequence", "choice", "all"), depth)
	attributeType, attribute := in.simpleType()
	use := pick(in, "optional", "required")
	text := fmt.Sprintf(`<x:complexType mixed="%t">%s<x:attribute name="at" use="%s">%s</x:attribute></x:complexType>`,
		in.IntN(5) == 0, content, use, attributeType)
	return text, func(n *node) {
		if use == "required" || in.IntN(2) == 0 {
			n.attributes = ` at="` + attribute() + `"`
		}
		addChildren(n)
	}
}

// counts returns the attributes for some, and a function that makes so many instances.
func (in *inventor) counts(mayRepeat bool, add func(*node)) (string, func(*node)) {
	least := in.IntN(2)
	most := 1
	if mayRepeat && in.IntN(2) == 0 {
		least = in.IntN(3)
		most = least + 1 + in.IntN(2)
	}
	written := fmt.Sprint(most)
	if most > 1 && in.IntN(3) == 0 {
		written = "unbounded"
	}
	return fmt.Sprintf(` minOccurs="%d" maxOccurs="%s"`, least, written), func(parent *node) {
		for range least + in.IntN(most-least+1) {
			add(parent)
		}
	}
}

func (in *inventor) element(depth int, mayRepeat bool) (string, func(parent *node)) {
	name := in.name()
	typ, text := in.simpleType()
	fill := func(n *node) { n.text = text() }
	if depth > 0 && in.IntN(3) == 0 {
		typ, fill = in.complexType(depth - 1)
	}
	counts, add := in.counts(mayRepeat, func(parent *node) {
		n := &node{name: name}
		fill(n)
		parent.children = append(parent.children, n)
	})
	return fmt.Sprintf(`<x:element name="%s" nillable="%t"%s>%s</x:element>`, name, in.IntN(2) == 0, counts, typ), add
}

// group gives counts either to itself or to its parts. libxml2 gets counts wrong that are directly inside others.
func (in *inventor) group(kind string, depth int) (string, func(parent *node)) {
	isCounted := kind != "all" && in.IntN(2) == 0
	var text string
	var parts []func(*node)
	for range 1 + in.IntN(3) {
		part, add := in.element(depth, kind != "all" && !isCounted)
		if kind != "all" && !isCounted && depth > 0 && in.IntN(3) == 0 {
			part, add = in.group(pick(in, "sequence", "choice"), depth-1)
		}
		text += part
		parts = append(parts, add)
	}
	counts, add := in.counts(isCounted, func(parent *node) {
		if kind == "choice" {
			pick(in, parts...)(parent)
			return
		}
		for _, addPart := range parts {
			addPart(parent)
		}
	})
	return `<x:` + kind + counts + `>` + text + `</x:` + kind + `>`, add
}

// change does one thing to a document, which may or may not leave it valid.
func (in *inventor) change(document *node) {
	n := pick(in, document.all()...)
	text := pick(in, pick(in, textTypes...).texts...)
	if len(n.children) == 0 || in.IntN(3) == 0 {
		switch in.IntN(5) {
		case 0:
			n.attributes = pick(in, "", ` at="`+text+`"`)
		case 1:
			n.attributes += ` xsi:nil="true"`
			n.text = pick(in, "", n.text)
		default:
			n.text = text
		}
		return
	}
	child := in.IntN(len(n.children))
	other := in.IntN(len(n.children))
	switch in.IntN(3) {
	case 0:
		n.children = slices.Delete(n.children, child, child+1)
	case 1:
		n.children = slices.Insert(n.children, other, n.children[child])
	default:
		n.children[child], n.children[other] = n.children[other], n.children[child]
	}
}

// verdictsOfXmllint returns whether each document is valid.
func verdictsOfXmllint(t testing.TB, declarations string, documents []string) (areValid []bool) {
	t.Helper()
	dir := t.TempDir()
	save := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	xmllint := exec.Command("xmllint", "--nonet", "--noout", "--schema", save("s.xsd", schemaOf(declarations)))
	xmllint.Dir = dir
	for i, document := range documents {
		xmllint.Args = append(xmllint.Args, save(fmt.Sprint(i), withPrefixes(document)))
	}
	said, err := xmllint.CombinedOutput()
	lines := strings.Split(string(said), "\n")
	for i := range documents {
		isValid := slices.Contains(lines, fmt.Sprint(i, " validates"))
		if !isValid && !slices.Contains(lines, fmt.Sprint(i, " fails to validate")) {
			t.Fatalf("xmllint has no verdict: %v\n%s\n%s", err, said, declarations)
		}
		areValid = append(areValid, isValid)
	}
	return areValid
}

func TestInteropVerdictsAreThoseOfXmllint(t *testing.T) {
	const schemas, documentsEach = 400, 30
	tally := map[bool]int{}
	for seed := range uint64(schemas) {
		in := &inventor{Rand: rand.New(rand.NewPCG(seed, 0))}
		typ, fill := in.complexType(2)
		declarations := `<x:element name="r">` + typ + pick(in, "", "", identity("unique", `name="u"`, "*", "@at")) + `</x:element>`
		var documents []string
		for i := range documentsEach {
			document := &node{name: "r"}
			fill(document)
			if i%5 != 0 {
				in.change(document)
			}
			documents = append(documents, document.String())
		}
		s := load(t, declarations)
		for i, isValid := range verdictsOfXmllint(t, declarations, documents) {
			tally[isValid]++
			if findings := findingsIn(t, s, documents[i]); isValid != (findings == "") {
				t.Errorf("seed %d: xmllint says %t, and we say %q\n%s\n%s", seed, isValid, findings, declarations, documents[i])
				break
			}
		}
	}
	t.Logf("%d valid and %d invalid", tally[true], tally[false])
	if min(tally[true], tally[false]) < schemas*documentsEach/4 {
		t.Error("too few documents are of one kind")
	}
}

// BenchmarkXmllint is to be compared with the orders of BenchmarkValidate.
func BenchmarkXmllint(b *testing.B) {
	orders := workloads["orders"]
	for _, children := range []int{10_000, 100_000} {
		documents := []string{orders.document(children)}
		b.Run(fmt.Sprint(children), func(b *testing.B) {
			for b.Loop() {
				if !verdictsOfXmllint(b, orders.declarations, documents)[0] {
					b.Fatal("the document is not valid")
				}
			}
		})
	}
}
