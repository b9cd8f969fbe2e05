package wsdl

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// component is an element of a WSDL. The zero value is one that is absent.
type component struct {
	*xmltree.Node
	file *source.File
}

type componentKey struct{ tag, namespace, name string }

const anyNamespace = "*"

func (c component) attribute(name string) string {
	if c.Node == nil {
		return ""
	}
	value, _ := xmltree.Attribute(c.Node, "", name)
	return xmltree.TrimSpace(value)
}

func (c component) child(tag string) component { return component{xmltree.Child(c.Node, tag), c.file} }

func (c component) children(tag string) (children []component) {
	if c.Node == nil {
		return nil
	}
	for n := range xmltree.Elements(c.Node) {
		if n.Data == tag {
			children = append(children, component{n, c.file})
		}
	}
	return children
}

func (c component) errorf(format string, args ...any) { c.file.Errorf(c.Node, format, args...) }

// named returns the component that an attribute of at names.
func (r *reader) named(at component, attribute, tag string) component {
	if at.Node == nil {
		return component{}
	}
	qualified := at.attribute(attribute)
	colon := strings.IndexByte(qualified, ':')
	name, namespace := qualified[colon+1:], r.scopes.At(at.Node).Lookup(qualified[:max(colon, 0)])
	found := cmp.Or(r.components[componentKey{tag, namespace, name}], r.components[componentKey{tag, anyNamespace, name}])
	if found.Node == nil {
		at.errorf("the %s %q is not defined", tag, qualified)
	}
	return found
}

func (r *reader) warn(at component, format string, args ...any) {
	r.warnings = append(r.warnings, at.file.Place(at.Node).Errorf(format, args...))
}

// port is a SOAP binding at an address.
type port struct {
	name              string
	binding, portType component
	version           soap.Version
	address           *url.URL
	addressing        bool // it needs WS-Addressing headers
}

func (r *reader) readServices(prefix string, file *source.File) {
	var ports []port
	for _, s := range (component{file.Root, file}).children("service") {
		for _, n := range s.children("port") {
			if p, usable := r.readPort(n); usable {
				ports = append(ports, p)
			}
		}
	}
	slices.SortStableFunc(ports, func(a, b port) int { return cmp.Compare(a.version.Encoding(), b.version.Encoding()) }) // 1.1 sorts first
	taken, done := map[string]bool{}, map[*xmltree.Node]bool{}
	for _, p := range ports {
		abstracts, inPort := map[string][]component{}, map[string]int{}
		for _, abstract := range p.portType.children("operation") {
			abstracts[abstract.attribute("name")] = append(abstracts[abstract.attribute("name")], abstract)
		}
		for _, concrete := range p.binding.children("operation") {
			name := concrete.attribute("name")
			abstract := overloadOf(concrete, abstracts[name], inPort[name])
			if inPort[name]++; abstract.Node == nil {
				concrete.errorf("the operation %s is not in the portType %s", name, p.portType.attribute("name"))
				continue
			} else if done[abstract.Node] {
				continue
			}
			if inPort[name] > 1 {
				name += "_" + strconv.Itoa(inPort[name])
			}
			if taken[name] {
				name = p.name + "_" + name
			}
			if op := r.readOperation(p, abstract, concrete); op != nil {
				op.signature.Name, taken[name], done[abstract.Node] = prefix+"."+name, true, true
				r.operations = append(r.operations, op)
			}
		}
	}
}

// overloadOf tells operations of one name apart by their input's name, or else by order.
func overloadOf(concrete component, overloads []component, position int) component {
	for _, abstract := range overloads {
		if name := abstract.child("input").attribute("name"); name != "" && name == concrete.child("input").attribute("name") {
			return abstract
		}
	}
	if position < len(overloads) {
		return overloads[position]
	}
	return component{}
}

func (r *reader) readPort(n component) (p port, usable bool) {
	address := n.child("address")
	if address.Node == nil || address.NamespaceURI != namespaceSOAP11 && address.NamespaceURI != namespaceSOAP12 {
		return p, false
	}
	p = port{name: n.attribute("name"), binding: r.named(n, "binding", "binding"), version: soap.V11}
	if address.NamespaceURI == namespaceSOAP12 {
		p.version = soap.V12
	}
	if transport := p.binding.child("binding").attribute("transport"); transport != "" && !strings.HasSuffix(strings.ToLower(strings.TrimRight(transport, "/")), "/http") {
		r.warn(n, "the port %s is left out, because its transport %s is not HTTP", p.name, transport)
		return p, false
	}
	var err error
	if p.address, err = url.Parse(address.attribute("location")); err != nil || !backend.IsWeb(p.address) {
		address.errorf("the address of the port %s is %q; write the service's http:// or https:// URL there", p.name, address.attribute("location"))
		return p, false
	}
	p.portType = r.named(p.binding, "type", "portType")
	if p.portType.Node == nil {
		return p, false
	}
	p.addressing = needsAddressing(p.binding)
	return p, true
}

// needsAddressing looks in a binding and in the policy that it refers to.
func needsAddressing(binding component) bool {
	var requires func(n *xmltree.Node) bool
	requires = func(n *xmltree.Node) bool {
		if n.Data == "UsingAddressing" || n.Data == "Addressing" {
			return !slices.ContainsFunc(n.Attr, func(a xmltree.Attr) bool { return a.Name.Local == "Optional" && a.Value == "true" })
		}
		return slices.ContainsFunc(slices.Collect(xmltree.Elements(n)), requires)
	}
	id := strings.TrimPrefix(binding.child("PolicyReference").attribute("URI"), "#")
	return requires(binding.Node) || slices.ContainsFunc(component{binding.Parent, binding.file}.children("Policy"), func(policy component) bool {
		return slices.ContainsFunc(policy.Attr, func(a xmltree.Attr) bool { return a.Name.Local == "Id" && a.Value == id }) && requires(policy.Node)
	})
}
