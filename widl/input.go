package widl

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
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
	mayAdd   bool     // to a form that has no such field
	format   valueFormat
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
	in.Description = commentOf(e.node)
	in.usage = c.Choice(e.get("USAGE"), usageDefault, usageHeader, usageInternal)
	in.mayAdd = c.Flag(e.get("ADD"))
	if e.get("FORMAT").Given() && !isDate(kind) {
		c.warnf(e.node, `FORMAT is ignored, since it needs TYPE="Date" or "DateTime"`)
		delete(e.attributes, "FORMAT")
	}
	in.format = c.valueFormat(e, kind)
	if kind == service.Binary && (in.usage != usageDefault || e.get("VALUE").Given()) {
		c.ValueErrorf(e.get("TYPE"), 0, "a File is uploaded as a field, and so has no VALUE or USAGE")
	}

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

// written returns the values as the site writes them. A fixed VALUE is written so already.
func (in *input) written(given inputs.List) ([]string, error) {
	if in.fixed != nil {
		return in.fixed, nil
	}
	values := given.Values(in.Name)
	for i, value := range values {
		var err error
		// A caller's value has been checked, so one that fails has come from a page.
		if values[i], err = in.format.Write(value); err != nil {
			return nil, fault.Backend("the page's %s cannot be written by its FORMAT: %v", in.Name, err)
		}
	}
	return values, nil
}

// entry returns what the input enters into a form.
func (in *input) entry(given inputs.List, meter xmltree.Meter) (e page.Entry, err error) {
	e = page.Entry{Name: in.formName, IsBoolean: in.Type == service.Boolean, IsFixed: in.fixed != nil, MayAdd: in.mayAdd}
	if in.Type == service.Binary {
		e.Files, err = in.files(given, meter)
		return e, err
	}
	e.Values, err = in.written(given)
	return e, err
}

func (in *input) files(given inputs.List, meter xmltree.Meter) (files []page.File, err error) {
	for _, value := range given.Named(in.Name) {
		file := value.File()
		data, err := file.Bytes(meter)
		if errors.Is(err, types.ErrNotBase64) {
			return nil, fault.Backend("the page's %s is no File", in.Name)
		}
		if err != nil {
			return nil, err
		}
		if err := meter.Spend(len(data)); err != nil { // for the copy in the request
			return nil, err
		}
		// A site takes a part with no name for no file.
		files = append(files, page.File{Name: cmp.Or(file.BaseName(), in.Name), ContentType: file.MediaType(), Data: data})
	}
	return files, nil
}
