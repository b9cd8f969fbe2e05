package widl

import (
	"cmp"
	"net/http"
	"net/url"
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
	asBrowser  bool

	// These hold what the file declares, by names in lower case.
	operations map[string]*operation
	inputs     map[string]*[]input
	outputs    map[string]*binding
}

// operation is a compiled SERVICE.
type operation struct {
	signature service.Signature
	node      *xmltree.Node
	asBrowser bool // the file has MODE="browser"

	method string
	// address is nil for a step, which starts from the page that the service before it has received.
	address      *backend.Address
	placeholders []*input // the input for each %name% in the address
	isChained    bool     // a condition names it
	inputs       []input
	reads        []string // the names of its inputs, and of those of the services that it chains to
	output       *binding

	form        page.Query // if not nil, the inputs go into this form
	button      page.Query // of the form, or nil for the usual one
	pressesNone bool
	follow      page.Query // if not nil, the link or frame that a step goes to

	login *operation
	// logins is how many a login service may have for one account, or sharedLogin.
	logins int

	charset        string
	delimiter      rune
	user, password string
	timeout        time.Duration
	retries        int
}

func (op *operation) isStep() bool { return op.address == nil }

// mayWrite reports whether the service's own request is of a kind that changes things.
func (op *operation) mayWrite() bool { return op.method != http.MethodGet || op.form != nil }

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
		c.describeAll()
	}
	return c.definition
}

// header reads the attributes of the root.
func (c *compiler) header(e element) {
	c.asBrowser = e.get("MODE").Given() && c.Choice(e.get("MODE"), "browser") == "browser"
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
		signature: service.Signature{Name: source.Name(c.Path) + "." + c.name(e), Description: commentOf(e.node)},
		node:      e.node,
		asBrowser: c.asBrowser,
		isChained: op.isChained,
		follow:    c.reference(e.get("FOLLOW"), nil),
		logins:    c.logins(e.get("LOGINS")),
		delimiter: c.delimiter(e.get("DELIMITER")),
		method:    c.Choice(e.get("METHOD"), http.MethodGet, http.MethodPost),
		output:    cmp.Or(lookup(c, e.get("OUTPUT"), "output binding", c.outputs), &binding{rowList: -1}),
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
	op.pressesNone = strings.EqualFold(strings.TrimSpace(e.get("PRESS").Text), "none")
	if !op.pressesNone {
		op.button = c.reference(e.get("PRESS"), nil)
	}
	if e.get("URL").Given() {
		c.address(op, e.get("URL"))
	}
	c.checkOperation(op, e)
}

// checkOperation reports attributes that do not go together.
func (c *compiler) checkOperation(op *operation, e element) {
	hasURL := e.get("URL").Given()
	hasForm := e.get("FORM").Given()
	isStep := op.isChained && (hasForm || e.get("FOLLOW").Given())
	if !hasURL && !isStep {
		c.Errorf(e.node, "%s needs the attribute URL, unless a CONDITION chains to it and it has a FORM or FOLLOW", e.node.Data)
	}
	c.onlyWith(e, !hasURL && !hasForm && op.method == http.MethodGet, "a Get service with no URL and no FORM", "FOLLOW")
	c.onlyWith(e, hasForm, "a FORM", "PRESS")
	c.onlyWith(e, !e.get("LOGIN").Given(), "to be on the service that logs in, which LOGIN names", "LOGINS")

	isUpload := func(in input) bool { return in.Type == service.Binary }
	if slices.ContainsFunc(op.inputs, isUpload) && !op.mayWrite() {
		c.Errorf(e.node, `a File input needs a FORM or METHOD="Post"`)
	}
}
