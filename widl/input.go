package widl

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// An input's USAGE says where in the request it goes.
const (
	usageDefault  = "Default"  // a field of the query or form
	usageHeader   = "Header"   // an HTTP header
	usageInternal = "Internal" // a %name% in the URL
)

// input is a VARIABLE of an input binding.
type input struct {
	service.Field
	formName string // what the site calls it
	usage    string
	fixed    []string // its VALUE, or nil
}

func (c *compiler) inputBinding(parent *xmltree.Node) (declared []input) {
	for _, n := range c.children(parent, "VARIABLE") {
		c.expectEmpty(n)
		declared = append(declared, c.input(c.element(n, "input VARIABLE"), declared))
	}
	return declared
}

// input compiles a VARIABLE, given the earlier ones of its binding.
func (c *compiler) input(e element, earlier []input) (in input) {
	kind, depth := c.valueType(e.get("TYPE"))
	in.Field = service.Field{Type: kind, Repeated: depth > 0, Optional: c.Flag(e.get("NULLOK")), Secret: c.Flag(e.get("SECRET"))}
	in.usage = c.Choice(e.get("USAGE"), usageDefault, usageHeader, usageInternal)

	if value := e.get("VALUE"); value.Given() {
		// Callers never see a fixed input, so its name may repeat and need not be an XML name.
		in.Name = c.required(e, "NAME").Text
		in.fixed = []string{value.Text}
	} else {
		in.Name = c.name(e)
		if slices.ContainsFunc(earlier, func(other input) bool { return other.Name == in.Name }) {
			c.Errorf(e.node, "%s is declared twice", in.Name)
		}
	}
	if options := e.get("OPTIONS").Text; options != "" {
		for option := range strings.SplitSeq(options, ",") {
			in.Options = append(in.Options, strings.TrimSpace(option))
		}
	}
	in.formName = cmp.Or(e.get("FORMNAME").Text, in.Name)
	if in.usage == usageHeader && !httpguts.ValidHeaderFieldName(in.formName) {
		c.Errorf(e.node, "%q cannot be the name of a header", in.formName)
	}
	return in
}

// values returns what to send for the input. A caller cannot override a fixed VALUE.
func (in *input) values(given inputs.List) []string {
	if in.fixed != nil {
		return in.fixed
	}
	return given.Values(in.Name)
}

// prepared is an operation with its inputs put in place.
type prepared struct {
	*operation
	submission page.Submission
	// header goes only to the origin of the operation's own URL.
	header http.Header
}

// prepare puts each input where its USAGE says.
func (op *operation) prepare(given inputs.List) (p *prepared, err error) {
	p = &prepared{
		operation:  op,
		submission: page.Submission{Method: op.method, Charset: op.charset},
		header:     http.Header{},
	}
	if op.user != "" {
		carrier := http.Request{Header: p.header} // net/http writes this header only into a request
		carrier.SetBasicAuth(op.user, op.password)
	}
	for i := range op.inputs {
		in := &op.inputs[i]
		for _, value := range in.values(given) {
			switch in.usage {
			case usageDefault:
				p.submission.Fields = append(p.submission.Fields, page.Field{Name: in.formName, Value: value})
			case usageHeader:
				if !httpguts.ValidHeaderFieldValue(value) {
					return nil, fault.Input("the input %s holds a line break or control character", in.Name)
				}
				p.header.Add(in.formName, value)
			}
		}
	}
	p.submission.URL, err = op.fillAddress(given)
	return p, err
}

// fillAddress returns the URL with a value, in the site's charset, for each placeholder.
func (op *operation) fillAddress(given inputs.List) (*url.URL, error) {
	parts := make([]string, len(op.placeholders))
	for i, in := range op.placeholders {
		values := in.values(given)
		if len(values) > 1 {
			return nil, fault.Input("the input %s takes one value, and was given %d", in.Name, len(values))
		}
		encoded, err := page.Encode(strings.Join(values, ""), op.charset)
		if err != nil {
			return nil, err
		}
		parts[i] = encoded
	}
	return op.address.Fill(parts)
}

// sameOrigin reports whether r may carry the operation's headers, which can hold credentials.
func (p *prepared) sameOrigin(r backend.Request) bool {
	return backend.Origin(r.URL) == backend.Origin(p.submission.URL)
}
