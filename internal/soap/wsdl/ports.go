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

// port is a SOAP binding at an address.
type port struct {
	name              string
	binding, portType component
	version           soap.Version
	// address is nil if the WSDL has only a placeholder for it.
	address *url.URL
	policy
}

// readServices reads the operations of every usable port. One that several ports offer is
// called at the first of them.
func (r *reader) readServices(prefix string, file *source.File) {
	taken := map[string]bool{}             // names of services
	done := map[*xmltree.Node]*operation{} // by the operations of portTypes
	var others []func()
	for _, p := range r.readPorts(file) {
		abstracts := operationsByName(p.portType)
		seen := map[string]int{} // how often each name has come up in this port
		for _, concrete := range p.binding.children("operation") {
			name := concrete.attribute("name")
			abstract := overloadOf(concrete, abstracts[name], seen[name])
			seen[name]++
			if first := done[abstract.Node]; first != nil {
				others = append(others, func() { r.readVariant(first, p, concrete) })
				continue
			}
			op := r.readOperation(p, abstract, concrete)
			if r.leaveOutIfFlawed("operation", name) || op == nil {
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
			done[abstract.Node] = op
			r.operations = append(r.operations, op)
		}
	}
	// Last, so that the prefixes in requests do not depend on them.
	for _, read := range others {
		read()
	}
}

// readVariant passes over a flawed one without a word, since calls do not need it.
func (r *reader) readVariant(first *operation, p port, concrete component) {
	variant := r.readOperation(p, first.abstract, concrete)
	if r.flaw == nil {
		variant.signature.Name = first.signature.Name
		first.variants = append(first.variants, variant)
	}
	r.flaw = nil
}

// readPorts returns the usable ports, in the order in which they are preferred.
func (r *reader) readPorts(file *source.File) (ports []port) {
	for _, s := range rootOf(file).children("service") {
		for _, n := range s.children("port") {
			p, isUsable := r.readPort(n)
			if !r.leaveOutIfFlawed("port", p.name) && isUsable {
				ports = append(ports, p)
			}
		}
	}
	slices.SortStableFunc(ports, func(a, b port) int { return cmp.Compare(a.rank(), b.rank()) })
	return ports
}

func (p port) rank() int {
	switch {
	case p.address == nil:
		return 2
	case p.version == soap.V12:
		return 1
	}
	return 0
}

// readPort passes over a port that is not SOAP without a word, as many WSDLs also have HTTP ports.
func (r *reader) readPort(n component) (p port, isUsable bool) {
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
	location := address.attribute("location")
	if u, err := url.Parse(location); err == nil && backend.IsWeb(u) {
		p.address = u
	} else {
		r.warn(address, "the address of the port %s is %q, so its calls fail; write the service's http:// or https:// URL there", p.name, location)
	}
	p.portType = r.named(p.binding, "type", "portType")
	if p.portType.Node == nil {
		return p, false
	}
	p.readPolicies(p.binding)
	p.readPolicies(n)
	return p, true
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

// isHTTP accepts the several spellings of SOAP's HTTP transport, and none at all.
func isHTTP(transport string) bool {
	return transport == "" || strings.HasSuffix(strings.ToLower(strings.TrimRight(transport, "/")), "/http")
}
