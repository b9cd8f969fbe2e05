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
	base       *url.URL // the BASEURL, or nil

	// These hold what the file declares, by names in lower case.
	operations map[string]*operation
	inputs     map[string]*[]input
	outputs    map[string]*binding
}

// operation is a compiled SERVICE.
type operation struct {
	signature service.Signature
	node      *xmltree.Node

	method       string
	address      *backend.Address
	placeholders []*input // the input for each %name% in the address
	inputs       []input
	reads        []string // the names of its inputs, and of those of the services that it chains to
	output       *binding

	form           page.Query // if not nil, the inputs go into this form on the page at the address
	login          *operation
	charset        string
	user, password string
	timeout        time.Duration
	retries        int
}

// compile declares every name, then fills in the bindings and services, and last works out
// the signatures.
func compile(file *source.File) *Definition {
	c := &compiler{
		File:       file,
		definition: &Definition{},
		operations: map[string]*operation{},
		inputs:     map[string]*[]input{},
		outputs:    map[string]*binding{},
	}
	if kindOf(file.Root) != "WIDL" {
		c.Errorf(file.Root, "the root must be WIDL")
		return nil
	}
	c.header(c.element(file.Root, "WIDL"))

	// Names may be used before they are declared, so the parts are filled in afterwards.
	var bindings, services []func()
	for _, n := range c.children(file.Root, "SERVICE", "INPUT", "OUTPUT", "BINDING") {
		kind := c.bindingKind(n)
		e := c.element(n, kind)
		switch kind {
		case "SERVICE":
			op := declare(c, e, c.operations)
			c.definition.operations = append(c.definition.operations, op)
			services = append(services, func() { c.operation(op, e) })
		case "INPUT":
			declared := declare(c, e, c.inputs)
			*declared = c.inputBinding(n)
		default:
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
	if c.Err() == nil { // describe follows links that a mistake may have left unset
		for _, op := range c.definition.operations {
			c.describe(op)
		}
	}
	return c.definition
}

// header reads the attributes of the root.
func (c *compiler) header(e element) {
	if template := e.get("TEMPLATE"); template.Text != "" {
		c.definition.template = template.Text
		if !xmltree.IsName(template.Text) {
			c.ValueErrorf(template, 0, "%q is not a valid name", template.Text)
		}
	}
	if v := e.get("BASEURL"); v.Given() {
		base, err := url.Parse(strings.TrimSpace(v.Text))
		if err != nil || !backend.IsWeb(base) {
			c.ValueErrorf(v, 0, "BASEURL must start with http:// or https://")
			return
		}
		c.base = base
		c.definition.origins = append(c.definition.origins, base)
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

// operation fills op in. A service without an OUTPUT gets an empty binding, which
// takes any page that has no error status.
func (c *compiler) operation(op *operation, e element) {
	c.expectEmpty(e.node)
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
	if declared := lookup(c, e.get("INPUT"), "input binding", c.inputs); declared != nil {
		op.inputs = *declared
	}
	if _, err := page.Encode("", op.charset); err != nil { // only an unknown charset fails
		c.ValueErrorf(e.get("CHARSET"), 0, "%v", err)
	}
	if address := c.required(e, "URL"); address.Given() {
		c.address(op, address)
	}
}

// placeholderMark stands for a %name% while a URL is resolved, which would mangle a %.
const placeholderMark = "0weftgap0"

// placeholderSyntax needs three characters, since %AB% may be the start of two escapes.
var placeholderSyntax = regexp.MustCompile(`%([A-Za-z_][\w-]{2,})%`)

// address compiles the URL of a service whose inputs are known.
func (c *compiler) address(op *operation, v source.Value) {
	text := op.markPlaceholders(strings.TrimSpace(v.Text))
	if unknown := placeholderSyntax.FindStringSubmatch(text); unknown != nil {
		// If the URL can be unescaped, the signs were escapes after all.
		if _, err := url.PathUnescape(text); err != nil {
			c.ValueErrorf(v, max(0, strings.Index(v.Text, unknown[0])), `no input named %s has USAGE="Internal"`, unknown[1])
			return
		}
	}
	if relative, err := url.Parse(text); err == nil && !relative.IsAbs() && c.base != nil {
		text = c.base.ResolveReference(relative).String()
	}

	texts := strings.Split(text, placeholderMark)
	address, err := backend.NewAddress(texts)
	if err != nil || len(texts) != len(op.placeholders)+1 {
		c.ValueErrorf(v, 0, "URL must start with http:// or https://, or be relative to a BASEURL")
		return
	}
	address.EmptySegments = slices.ContainsFunc(op.placeholders, func(in *input) bool { return in.Optional })
	op.address = address
	if address.Origin != nil {
		c.definition.origins = append(c.definition.origins, address.Origin)
	}
}

// markPlaceholders puts placeholderMark in the place of each %name% that names an Internal
// input, and adds that input to op.placeholders.
func (op *operation) markPlaceholders(text string) string {
	for at := 0; at < len(text); at++ {
		for i := range op.inputs {
			in := &op.inputs[i]
			placeholder := "%" + in.Name + "%"
			end := at + len(placeholder)
			if in.usage == usageInternal && end <= len(text) && strings.EqualFold(text[at:end], placeholder) {
				text = text[:at] + placeholderMark + text[end:]
				op.placeholders = append(op.placeholders, in)
			}
		}
	}
	return text
}
