package widl

import (
	"cmp"
	"net/http"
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

const (
	usageDefault  = "Default"
	usageHeader   = "Header"
	usageInternal = "Internal"
)

// input is a VARIABLE of an input binding.
type input struct {
	service.Field
	formName string
	usage    string
	fixed    []string // its VALUE, or nil
}

func (c *compiler) inputBinding(binding *xmltree.Node) (inputs []input) {
	for _, n := range c.children(binding, "VARIABLE") {
		c.children(n)
		e := c.element(n, "input VARIABLE")
		kind, depth := c.valueType(e.get("TYPE"))
		in := input{
			Field: service.Field{Type: kind, Repeated: depth > 0, Optional: c.Flag(e.get("NULLOK")), Secret: c.Flag(e.get("SECRET"))},
			usage: c.Choice(e.get("USAGE"), usageDefault, usageHeader, usageInternal),
		}
		if value := e.get("VALUE"); value.Given() {
			in.Name, in.fixed = c.required(e, "NAME").Text, []string{value.Text}
		} else if in.Name = c.name(e); slices.ContainsFunc(inputs, func(other input) bool { return other.Name == in.Name }) {
			c.Errorf(n, "%s is declared twice", in.Name)
		}
		if options := e.get("OPTIONS").Text; options != "" {
			for option := range strings.SplitSeq(options, ",") {
				in.Options = append(in.Options, strings.TrimSpace(option))
			}
		}
		if in.formName = cmp.Or(e.get("FORMNAME").Text, in.Name); in.usage == usageHeader && !httpguts.ValidHeaderFieldName(in.formName) {
			c.Errorf(n, "%q cannot be the name of a header", in.formName)
		}
		inputs = append(inputs, in)
	}
	return inputs
}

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

func (op *operation) prepare(given inputs.List) (p *prepared, err error) {
	p = &prepared{op, page.Submission{Method: op.method, Charset: op.charset}, http.Header{}}
	if op.user != "" {
		(&http.Request{Header: p.header}).SetBasicAuth(op.user, op.password)
	}
	for i := range op.inputs {
		in := &op.inputs[i]
		for _, value := range in.values(given) {
			switch {
			case in.usage == usageDefault:
				p.submission.Fields = append(p.submission.Fields, page.Field{Name: in.formName, Value: value})
			case in.usage == usageHeader && !httpguts.ValidHeaderFieldValue(value):
				return nil, fault.Input("the input %s holds a line break or control character", in.Name)
			case in.usage == usageHeader:
				p.header.Add(in.formName, value)
			}
		}
	}
	gaps := make([]string, len(op.gaps))
	for i, in := range op.gaps {
		values := in.values(given)
		if len(values) > 1 {
			return nil, fault.Input("the input %s takes one value, and was given %d", in.Name, len(values))
		}
		if gaps[i], err = page.Encode(strings.Join(values, ""), op.charset); err != nil {
			return nil, err
		}
	}
	p.submission.URL, err = op.address.Fill(gaps)
	return p, err
}

func (p *prepared) sameOrigin(r backend.Request) bool {
	return backend.Origin(r.URL) == backend.Origin(p.submission.URL)
}
