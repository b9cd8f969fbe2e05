package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
)

// rule is what one of XML Schema's own elements may have, beside an id and annotations. Whatever else
// it had would be skipped, so that is a flaw.
type rule struct {
	attributes []string
	// children has those that may repeat. It may also have one child from each list in alternatives.
	children     []string
	alternatives [][]string
}

var (
	words = strings.Fields

	groupNames     = words("group all choice sequence")
	attributeNames = words("attribute attributeGroup")
	facetNames     = words(`minExclusive minInclusive maxExclusive maxInclusive totalDigits fractionDigits
		length minLength maxLength enumeration whiteSpace pattern`)

	groupRule = rule{attributes: words("minOccurs maxOccurs"), children: words("element any group choice sequence all")}
	facetRule = rule{attributes: words("value fixed")}
	keyRule   = rule{attributes: words("name refer"), children: words("field"), alternatives: [][]string{{"selector"}}}
)

var grammar = map[string]rule{
	"schema": {
		attributes: words("targetNamespace version elementFormDefault attributeFormDefault blockDefault finalDefault"),
		children:   words("import include redefine simpleType complexType group attributeGroup element attribute notation"),
	},
	"import":   {attributes: words("namespace schemaLocation")},
	"include":  {attributes: words("schemaLocation")},
	"redefine": {attributes: words("schemaLocation"), children: words("simpleType complexType group attributeGroup")},
	"element": {
		attributes:   words("name ref type minOccurs maxOccurs default fixed nillable abstract substitutionGroup block final form"),
		children:     words("unique key keyref"),
		alternatives: [][]string{words("simpleType complexType")},
	},
	"attribute":      {attributes: words("name ref type use default fixed form"), alternatives: [][]string{{"simpleType"}}},
	"attributeGroup": {attributes: words("name ref"), children: attributeNames, alternatives: [][]string{{"anyAttribute"}}},
	"anyAttribute":   {attributes: words("namespace processContents")},
	"any":            {attributes: words("namespace processContents minOccurs maxOccurs")},
	"group":          {attributes: words("name ref minOccurs maxOccurs"), alternatives: [][]string{words("all choice sequence")}},
	"all":            {attributes: groupRule.attributes, children: words("element")},
	"choice":         groupRule,
	"sequence":       groupRule,
	"complexType": {
		attributes:   words("name mixed abstract block final"),
		children:     attributeNames,
		alternatives: [][]string{append(words("simpleContent complexContent"), groupNames...), {"anyAttribute"}},
	},
	"simpleContent":  {alternatives: [][]string{words("extension restriction")}},
	"complexContent": {attributes: words("mixed"), alternatives: [][]string{words("extension restriction")}},
	"extension":      {attributes: words("base"), children: attributeNames, alternatives: [][]string{groupNames, {"anyAttribute"}}},
	"restriction": {
		attributes:   words("base"),
		children:     slices.Concat(attributeNames, facetNames),
		alternatives: [][]string{append(words("simpleType"), groupNames...), {"anyAttribute"}},
	},
	"simpleType": {attributes: words("name final"), alternatives: [][]string{words("restriction list union")}},
	"list":       {attributes: words("itemType"), alternatives: [][]string{{"simpleType"}}},
	"union":      {attributes: words("memberTypes"), children: words("simpleType")},
	"unique":     keyRule,
	"key":        keyRule,
	"keyref":     keyRule,
	"selector":   {attributes: words("xpath")},
	"field":      {attributes: words("xpath")},
}

var (
	booleans = words("true false 1 0")
	forms    = words("qualified unqualified")
	blocks   = words("#all extension restriction substitution")
)

// vocabulary has the words that some attributes may hold.
var vocabulary = map[string][]string{
	"nillable": booleans, "abstract": booleans, "mixed": booleans,
	"form": forms, "elementFormDefault": forms, "attributeFormDefault": forms,
	"block": blocks, "blockDefault": blocks,
	"use":             words("optional required prohibited"),
	"processContents": words("strict lax skip"),
}

// checkGrammar checks a declaration and all that is in it.
func (r *Reader) checkGrammar(n node) {
	r.checkOwnGrammar(n)
	for _, child := range n.children() {
		r.checkGrammar(child)
	}
}

// checkOwnGrammar checks an element's attributes, and the names of its children.
func (r *Reader) checkOwnGrammar(n node) {
	allowed := grammar[n.Data]
	if slices.Contains(facetNames, n.Data) {
		allowed = facetRule
	}
	for _, a := range n.Attr {
		r.checkAttribute(n, a, allowed.attributes)
	}
	isUsed := make([]bool, len(allowed.alternatives))
	for child := range xmltree.Elements(n.Node) {
		i := slices.IndexFunc(allowed.alternatives, func(names []string) bool { return slices.Contains(names, child.Data) })
		switch {
		case !isXSD(child.NamespaceURI):
			r.doubt(n.at(child), "%s is not in the namespace of XML Schema", xmltree.NameOf(child))
		case i >= 0 && isUsed[i]:
			r.doubt(n.at(child), "%s may have only one of %s", n.Data, strings.Join(allowed.alternatives[i], ", "))
		case i >= 0:
			isUsed[i] = true
		case child.Data != "annotation" && !slices.Contains(allowed.children, child.Data):
			known := slices.Concat(allowed.children, slices.Concat(allowed.alternatives...))
			r.doubt(n.at(child), "XML Schema 1.0 has no %s in %s%s", child.Data, n.Data, spelling.Hint(child.Data, slices.Values(known)))
		}
	}
	r.checkNothingIsOverruled(n)
}

func (r *Reader) checkAttribute(n node, a xmltree.Attr, allowed []string) {
	name := a.Name.Local
	if _, declares := xmltree.Declares(a); declares || a.NamespaceURI != "" || name == "id" {
		return
	}
	if !slices.Contains(allowed, name) {
		r.doubt(n, "XML Schema 1.0 has no attribute %s on %s%s", name, n.Data, spelling.Hint(name, slices.Values(allowed)))
	}
	for word := range strings.FieldsSeq(a.Value) {
		if known := vocabulary[name]; known != nil && !slices.Contains(known, word) {
			r.doubt(n, "%s is %.40q, and must be one of %s", name, a.Value, strings.Join(known, ", "))
		}
	}
}

// checkNothingIsOverruled finds the parts of a declaration that another of its parts leaves no room for.
func (r *Reader) checkNothingIsOverruled(n node) {
	_, hasInlineType := n.child("simpleType", "complexType")
	_, hasContent := n.child("simpleContent", "complexContent")
	switch {
	case hasInlineType && cmp.Or(n.attribute("type"), n.attribute("itemType")) != "":
		r.doubt(n, "the %s both names a type and has one inside it", n.Data)
	case n.attribute("ref") != "" && len(n.children()) > 0:
		r.doubt(n, "the %s has a ref, so it cannot have anything inside it", n.Data)
	case hasContent && len(n.children()) > 1:
		r.doubt(n, "the attributes of this type belong inside its extension or restriction")
	}
}

// saySame reports whether two declarations differ in nothing but prefixes, annotations and layout.
func saySame(a, b node) bool {
	return a.Data == b.Data && maps.Equal(attributesOf(a), attributesOf(b)) && slices.EqualFunc(a.children(), b.children(), saySame)
}

func attributesOf(n node) map[string]string {
	all := map[string]string{"minOccurs": "1", "maxOccurs": "1"}
	for _, a := range n.Attr {
		if _, declares := xmltree.Declares(a); !declares && a.NamespaceURI == "" {
			all[a.Name.Local] = a.Value[strings.IndexByte(a.Value, ':')+1:]
		}
	}
	return all
}
