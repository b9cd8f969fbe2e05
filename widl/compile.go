package widl

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// compiler turns a file into a Definition. It goes on after a problem, so what
// it builds may be run only if the file has none.
type compiler struct {
	*source.File
	definition *Definition
	base       *url.URL
	operations map[string]*operation
	inputs     map[string]*[]input
	outputs    map[string]*binding
}

// operation is a SERVICE.
type operation struct {
	signature      service.Signature
	node           *xmltree.Node
	method         string
	address        *backend.Address
	gaps           []*input // that fill the address
	inputs         []input
	reads          []string // the names of its inputs, and of those of the services that it chains to
	output         *binding
	form           page.Query
	login          *operation
	charset        string
	user, password string
	timeout        time.Duration
	retries        int
}

func compile(file *source.File) *Definition {
	c := &compiler{
		File: file, definition: &Definition{},
		operations: map[string]*operation{}, inputs: map[string]*[]input{}, outputs: map[string]*binding{},
	}
	if kindOf(file.Root) != "WIDL" {
		c.Errorf(file.Root, "the root must be WIDL")
		return nil
	}
	c.header(c.element(file.Root, "WIDL"))

	// Names may be used before they are declared, so the parts are filled in afterwards.
	var bindings, services []func()
	for _, n := range c.children(file.Root, "SERVICE", "INPUT", "OUTPUT", "BINDING") {
		switch kind := c.bindingKind(n); kind {
		case "SERVICE":
			e := c.element(n, kind)
			op := declare(c, e, c.operations)
			c.definition.operations = append(c.definition.operations, op)
			services = append(services, func() { c.operation(op, e) })
		case "INPUT":
			*declare(c, c.element(n, kind), c.inputs) = c.inputBinding(n)
		default:
			e := c.element(n, kind)
			b := declare(c, e, c.outputs)
			bindings = append(bindings, func() { c.outputBinding(b, e) })
		}
	}
	for _, fill := range slices.Concat(bindings, services) {
		fill()
	}
	if len(services) == 0 {
		c.Errorf(file.Root, "the file has no SERVICE")
	}
	if c.Err() == nil {
		for _, op := range c.definition.operations {
			c.describe(op)
		}
	}
	return c.definition
}

func (c *compiler) header(e element) {
	if template := e.get("TEMPLATE"); template.Text != "" {
		if c.definition.template = template.Text; !xmltree.IsName(template.Text) {
			c.ValueErrorf(template, 0, "%q is not a valid name", template.Text)
		}
	}
	if v := e.get("BASEURL"); v.Given() {
		base, err := url.Parse(strings.TrimSpace(v.Text))
		if err != nil || !backend.IsWeb(base) {
			c.ValueErrorf(v, 0, "BASEURL must start with http:// or https://")
			return
		}
		c.base, c.definition.origins = base, append(c.definition.origins, base)
	}
}

// bindingKind reads BINDING TYPE="Input" as INPUT, and likewise OUTPUT.
func (c *compiler) bindingKind(n *xmltree.Node) string {
	if kindOf(n) != "BINDING" {
		return kindOf(n)
	}
	for i, a := range n.Attr {
		if strings.EqualFold(a.Name.Local, "TYPE") {
			return strings.ToUpper(c.Choice(source.ValueAt(n, i), "Output", "Input"))
		}
	}
	return "OUTPUT"
}

func (c *compiler) operation(op *operation, e element) {
	c.children(e.node)
	*op = operation{
		signature: service.Signature{Name: source.Name(c.Path) + "." + c.name(e)},
		node:      e.node,
		method:    c.Choice(e.get("METHOD"), http.MethodGet, http.MethodPost),
		output:    cmp.Or(lookup(c, e.get("OUTPUT"), "output binding", c.outputs), &binding{}),
		form:      c.reference(e.get("FORM"), nil),
		login:     lookup(c, e.get("LOGIN"), "SERVICE", c.operations),
		charset:   strings.TrimSpace(e.get("CHARSET").Text),
		user:      e.get("AUTHUSER").Text,
		password:  e.get("AUTHPASS").Text,
		timeout:   c.Duration(e.get("TIMEOUT")),
		retries:   c.Count(e.get("RETRIES"), 0, 0),
	}
	if inputs := lookup(c, e.get("INPUT"), "input binding", c.inputs); inputs != nil {
		op.inputs = *inputs
	}
	if _, err := page.Encode("", op.charset); err != nil {
		c.ValueErrorf(e.get("CHARSET"), 0, "%v", err)
	}
	if address := c.required(e, "URL"); address.Given() {
		c.address(op, address)
	}
}

// gapMark stands for a gap while a URL is resolved, which would mangle a %.
const gapMark = "0weftgap0"

var unfilledGap = regexp.MustCompile(`%([A-Za-z_][\w-]{2,})%`)

func (c *compiler) address(op *operation, v source.Value) {
	text := strings.TrimSpace(v.Text)
	for at := 0; at < len(text); at++ {
		for i := range op.inputs {
			in, rest := &op.inputs[i], text[at:]
			if gap := "%" + in.Name + "%"; in.usage == usageInternal && len(rest) >= len(gap) && strings.EqualFold(rest[:len(gap)], gap) {
				text, op.gaps = text[:at]+gapMark+rest[len(gap):], append(op.gaps, in)
			}
		}
	}
	if gap := unfilledGap.FindStringSubmatch(text); gap != nil {
		if _, err := url.PathUnescape(text); err != nil {
			c.ValueErrorf(v, max(0, strings.Index(v.Text, gap[0])), `no input named %s has USAGE="Internal"`, gap[1])
			return
		}
	}
	if relative, err := url.Parse(text); err == nil && !relative.IsAbs() && c.base != nil {
		text = c.base.ResolveReference(relative).String()
	}
	texts := strings.Split(text, gapMark)
	var err error
	if op.address, err = backend.NewAddress(texts); err != nil || len(texts) != len(op.gaps)+1 {
		c.ValueErrorf(v, 0, "URL must start with http:// or https://, or be relative to a BASEURL")
		return
	}
	op.address.EmptySegments = slices.ContainsFunc(op.gaps, func(in *input) bool { return in.Optional })
	if op.address.Origin != nil {
		c.definition.origins = append(c.definition.origins, op.address.Origin)
	}
}
