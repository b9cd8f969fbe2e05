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

// component is an element of a WSDL. One with a nil Node is absent, and has no attributes
// or children, so lookups can be chained.
type component struct {
	*xmltree.Node
	file *source.File
}

func rootOf(file *source.File) component { return component{Node: file.Root, file: file} }

// componentKey names a top-level component, such as a message or a binding.
type componentKey struct{ tag, namespace, name string }

// anyNamespace is the namespace of a componentKey that goes by the bare name.
const anyNamespace = "*"

// attribute returns the trimmed value, or "" if the attribute or the component is absent.
func (c component) attribute(name string) string {
	if c.Node == nil {
		return ""
	}
	value, _ := xmltree.Attribute(c.Node, "", name)
	return xmltree.TrimSpace(value)
}

// child goes by the local name alone, so that soap:body and soap12:body are alike.
func (c component) child(tag string) component {
	return component{Node: xmltree.Child(c.Node, tag), file: c.file}
}

func (c component) children(tag string) (children []component) {
	if c.Node == nil {
		return nil
	}
	for n := range xmltree.Elements(c.Node) {
		if n.Data == tag {
			children = append(children, component{Node: n, file: c.file})
		}
	}
	return children
}

func (c component) errorf(format string, args ...any) { c.file.Errorf(c.Node, format, args...) }

// named returns the component, with that tag, that an attribute of at names.
func (r *reader) named(at component, attribute, tag string) component {
	if at.Node == nil {
		return component{}
	}
	qualified := at.attribute(attribute)
	colon := strings.IndexByte(qualified, ':')
	name := qualified[colon+1:]
	prefix := qualified[:max(colon, 0)]
	found := cmp.Or(
		r.components[componentKey{tag: tag, namespace: r.scopes.At(at.Node).Lookup(prefix), name: name}],
		r.components[componentKey{tag: tag, namespace: anyNamespace, name: name}],
	)
	if found.Node == nil {
		at.errorf("the %s %q is not defined", tag, qualified)
	}
	return found
}

// warn notes something that is left out, though the rest of the WSDL can be used.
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

// readServices reads the operations of every usable port. One that several ports offer is
// read once, from the first of them.
func (r *reader) readServices(prefix string, file *source.File) {
	taken := map[string]bool{}       // names of services
	done := map[*xmltree.Node]bool{} // operations of portTypes
	for _, p := range r.readPorts(file) {
		abstracts := operationsByName(p.portType)
		seen := map[string]int{} // how often each name has come up in this port
		for _, concrete := range p.binding.children("operation") {
			name := concrete.attribute("name")
			abstract := overloadOf(concrete, abstracts[name], seen[name])
			seen[name]++
			if abstract.Node == nil {
				concrete.errorf("the operation %s is not in the portType %s", name, p.portType.attribute("name"))
				continue
			}
			if done[abstract.Node] {
				continue
			}
			op := r.readOperation(p, abstract, concrete)
			if op == nil {
				continue
			}

			if seen[name] > 1 {
				name += "_" + strconv.Itoa(seen[name])
			}
			if taken[name] {
				name = p.name + "_" + name
			}
			op.signature.Name = prefix + "." + name
			taken[name] = true
			done[abstract.Node] = true
			r.operations = append(r.operations, op)
		}
	}
}

// readPorts returns the usable ports, with those for SOAP 1.1 first.
func (r *reader) readPorts(file *source.File) []port {
	var soap11, soap12 []port
	for _, s := range rootOf(file).children("service") {
		for _, n := range s.children("port") {
			p, usable := r.readPort(n)
			if !usable {
				continue
			}
			if p.version == soap.V11 {
				soap11 = append(soap11, p)
			} else {
				soap12 = append(soap12, p)
			}
		}
	}
	return append(soap11, soap12...)
}

// operationsByName gives a list for each name, since WSDL 1.1 allows overloading.
func operationsByName(portType component) map[string][]component {
	byName := map[string][]component{}
	for _, abstract := range portType.children("operation") {
		name := abstract.attribute("name")
		byName[name] = append(byName[name], abstract)
	}
	return byName
}

// overloadOf tells operations of one name apart by their input's name, or else by order.
func overloadOf(concrete component, overloads []component, position int) component {
	for _, abstract := range overloads {
		name := abstract.child("input").attribute("name")
		if name != "" && name == concrete.child("input").attribute("name") {
			return abstract
		}
	}
	if position < len(overloads) {
		return overloads[position]
	}
	return component{}
}

// readPort passes over a port that is not SOAP without a word, as many WSDLs also have HTTP ports.
func (r *reader) readPort(n component) (p port, usable bool) {
	address := n.child("address")
	if address.Node == nil || address.NamespaceURI != namespaceSOAP11 && address.NamespaceURI != namespaceSOAP12 {
		return p, false
	}
	p = port{name: n.attribute("name"), binding: r.named(n, "binding", "binding"), version: soap.V11}
	if address.NamespaceURI == namespaceSOAP12 {
		p.version = soap.V12
	}
	if transport := p.binding.child("binding").attribute("transport"); !isHTTP(transport) {
		r.warn(n, "the port %s is left out, because its transport %s is not HTTP", p.name, transport)
		return p, false
	}
	var err error
	location := address.attribute("location")
	p.address, err = url.Parse(location)
	if err != nil || !backend.IsWeb(p.address) {
		address.errorf("the address of the port %s is %q; write the service's http:// or https:// URL there", p.name, location)
		return p, false
	}
	p.portType = r.named(p.binding, "type", "portType")
	if p.portType.Node == nil {
		return p, false
	}
	p.addressing = needsAddressing(p.binding)
	return p, true
}

// isHTTP accepts the several spellings of SOAP's HTTP transport, and none at all.
func isHTTP(transport string) bool {
	return transport == "" || strings.HasSuffix(strings.ToLower(strings.TrimRight(transport, "/")), "/http")
}

// needsAddressing looks in a binding and in the policy that it refers to.
func needsAddressing(binding component) bool {
	if requiresAddressing(binding.Node) {
		return true
	}
	id := strings.TrimPrefix(binding.child("PolicyReference").attribute("URI"), "#")
	definitions := component{Node: binding.Parent, file: binding.file}
	for _, policy := range definitions.children("Policy") {
		if hasAttribute(policy.Node, "Id", id) && requiresAddressing(policy.Node) {
			return true
		}
	}
	return false
}

// requiresAddressing looks at any depth for an assertion of WS-Addressing that is not optional.
func requiresAddressing(n *xmltree.Node) bool {
	if n.Data == "UsingAddressing" || n.Data == "Addressing" {
		return !hasAttribute(n, "Optional", "true")
	}
	return slices.ContainsFunc(slices.Collect(xmltree.Elements(n)), requiresAddressing)
}

// hasAttribute ignores namespaces, which differ between the versions of WS-Policy.
func hasAttribute(n *xmltree.Node, local, value string) bool {
	return slices.ContainsFunc(n.Attr, func(a xmltree.Attr) bool { return a.Name.Local == local && a.Value == value })
}
