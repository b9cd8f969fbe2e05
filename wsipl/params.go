package wsipl

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// param is a named value that a call sends.
type param struct {
	name  string
	value valueSource
	file  fileParam
	// These are set for style RPC only.
	element xmltree.Name
	xsiType xmltree.Name // zero if the param has no type
}

// schemaTypes are the built-in types of XML Schema that a param may name.
var schemaTypes = strings.Fields(`string boolean decimal float double duration dateTime time date gYearMonth gYear
	gMonthDay gDay gMonth hexBinary base64Binary anyURI QName normalizedString token language NMTOKEN Name NCName
	integer nonPositiveInteger negativeInteger long int short byte nonNegativeInteger unsignedLong unsignedInt
	unsignedShort unsignedByte positiveInteger anyType`)

// param compiles a param. Only in an RPC call does its name become that of an
// element, so only there must it be an XML name.
func (c *compiler) param(n *xmltree.Node, inRPC bool) param {
	name := c.required(n, "name")
	p := param{name: name.Text, value: c.valueSource(n), file: c.fileParam(n)}
	if !inRPC || !name.Given() {
		return p
	}
	var valid bool
	if p.element, valid = resolve(name.Text, c.namespaces.At(n)); !valid {
		c.ValueErrorf(name, 0, "%q is not a valid name, or its prefix is not declared", name.Text)
	}
	if kind := optional(n, "type"); kind.Given() {
		p.xsiType = c.paramType(kind)
	}
	return p
}

// paramType reads a name with a declared prefix, or else a built-in type. A built-in type
// may be bare, or have the prefix xsd or xs without a declaration.
func (c *compiler) paramType(v source.Value) xmltree.Name {
	name, valid := resolve(v.Text, c.namespaces.At(v.Element))
	if valid && name.Prefix != "" {
		return name
	}
	usualPrefix := name.Prefix == "" || name.Prefix == "xsd" || name.Prefix == "xs"
	if !usualPrefix || !slices.Contains(schemaTypes, name.Local) {
		hint := spelling.Hint(name.Local, slices.Values(schemaTypes))
		c.ValueErrorf(v, 0, "%s is not a type of XML Schema, and has no declared prefix%s", v.Text, hint)
	}
	return xmltree.Name{Prefix: "xsd", Local: name.Local, Namespace: xmltree.NamespaceXSD}
}

// inputs gives a value for each selected node. One that holds elements becomes a
// document of its children.
func (p *param) inputs(f *frame) (inputs.List, error) {
	value, err := p.value.eval(f)
	if err != nil {
		return nil, err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		return inputs.List{{Name: p.name, Value: value.String()}}, nil
	}
	given := make(inputs.List, len(nodes))
	for i, n := range nodes {
		if content, holdsElements := n.Content(); holdsElements {
			given[i] = inputs.Input{Name: p.name, IsDocument: true, Content: content, Element: n.Element()}
		} else {
			given[i] = inputs.Input{Name: p.name, Value: n.String(), Element: n.Element()}
		}
	}
	return given, nil
}

// evalParams returns the values of all the params, but for those that the call leaves out.
func evalParams(f *frame, params []param, isLeftOut func(inputs.Input) bool) (all inputs.List, err error) {
	for i := range params {
		given, err := params[i].inputs(f)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(given, isLeftOut)...)
	}
	return all, nil
}

// isStrayNull is false of the null of a nillable input, which is meant to clear something.
func isStrayNull(in inputs.Input) bool {
	return in.IsNull() && !xmltree.NotesOf(in.Element).Has(noteInput)
}

// isEmptyDocument is true of an input such as a list of no items. As an empty text, it would count as left out.
func isEmptyDocument(in inputs.Input) bool {
	return in.Element != nil && in.Value == "" && !in.IsNull() && xmltree.NotesOf(in.Element).Has(noteDocument)
}

// header is an HTTP header that a call sends.
type header struct {
	name  string
	value valueSource
}

// reservedHeaders are written by the HTTP client itself.
var reservedHeaders = []string{"Host", "Content-Length", "Transfer-Encoding"}

func (c *compiler) header(n *xmltree.Node) header {
	name := c.required(n, "name")
	h := header{name: http.CanonicalHeaderKey(name.Text), value: c.valueSource(n)}
	settable := httpguts.ValidHeaderFieldName(h.name) && !slices.Contains(reservedHeaders, h.name)
	if name.Given() && !settable {
		c.ValueErrorf(name, 0, "%q is not a header that a call can set", name.Text)
	}
	return h
}

// evalHeaders refuses a value with a line break, which could add a header of its own.
func evalHeaders(f *frame, headers []header) (http.Header, error) {
	all := make(http.Header, len(headers))
	for _, h := range headers {
		value, err := h.value.string(f)
		if err != nil {
			return nil, err
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.Input("the value for the header %s holds a line break or control character", h.name)
		}
		all.Add(h.name, value)
	}
	return all, nil
}
