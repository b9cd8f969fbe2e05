package wsdl

import (
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Contract is a WSDL as a route serves it. It never changes.
type Contract struct {
	// Offers has each operation once for each port that offers it.
	Offers []*Offer

	documents []*servedDocument
	// byElement has the offers by the local name of their start.
	byElement map[string][]*Offer
	byAction  map[string][]*Offer
	// byLooseName has them by that name and by their own, both in lower case.
	byLooseName map[string][]*Offer
}

// Offer is an operation at one port.
type Offer struct {
	*operation
	// start is the name of the element that comes first in its Body. It is zero for an empty Body.
	start xmltree.Name
	// contract is the one that it is part of.
	contract *Contract
}

// Contract returns the description as one.
func (d *Description) Contract() *Contract {
	c := &Contract{documents: d.documents, byElement: map[string][]*Offer{}, byAction: map[string][]*Offer{}, byLooseName: map[string][]*Offer{}}
	for _, first := range d.operations {
		for _, op := range first.atEveryPort() {
			c.add(&Offer{operation: op, start: op.input.start(), contract: c})
		}
	}
	return c
}

func (c *Contract) add(o *Offer) {
	c.Offers = append(c.Offers, o)
	c.byElement[o.start.Local] = append(c.byElement[o.start.Local], o)
	for _, name := range slices.Compact([]string{strings.ToLower(o.start.Local), strings.ToLower(o.Name())}) {
		c.byLooseName[name] = append(c.byLooseName[name], o)
	}
	for _, action := range slices.Compact([]string{o.action, o.actions.input}) {
		if action != "" {
			c.byAction[action] = append(c.byAction[action], o)
		}
	}
}

func (m *message) start() xmltree.Name {
	if m.wrapper.Name.Local != "" {
		return m.wrapper.Name
	}
	for leaf := range m.wrapper.Type.Content.Leaves {
		return leaf.Element.Name
	}
	return xmltree.Name{}
}

// Document returns the WSDL or the schema that a query string asks for, as a route at an address serves it.
func (c *Contract) Document(query string, address *url.URL) (document []byte, found bool) {
	query = strings.ToLower(strings.TrimSuffix(query, "="))
	if query == "singlewsdl" {
		query = "wsdl"
	}
	i := slices.IndexFunc(c.documents, func(d *servedDocument) bool { return d.query == query })
	if i < 0 {
		return nil, false
	}
	return c.documents[i].at(address.String(), c.hiddenPorts(address.Path)), true
}

// hiddenPorts names those whose requests to a path would pass for another port's, and so reach another backend.
func (c *Contract) hiddenPorts(path string) map[string]bool {
	hidden := map[string]bool{}
	for _, o := range c.Offers {
		alike := offersWhere(c.byElement[o.start.Local], func(other *Offer) bool {
			return other.version == o.version && other.action == o.action && sameName(other.start, o.start)
		})
		atPath := offersWhere(alike, func(other *Offer) bool { return other.isAt(path) })
		// As in Choose, a port at the path comes before the others.
		chosen := alike[0]
		if len(atPath) > 0 {
			chosen = atPath[0]
		}
		if o.address != nil && (chosen.address == nil || *chosen.address != *o.address) {
			hidden[o.name] = true
		}
	}
	return hidden
}

// Versions returns those of SOAP that its ports speak, the earlier first.
func (c *Contract) Versions() (versions []soap.Version) {
	for _, v := range []soap.Version{soap.V11, soap.V12} {
		if slices.ContainsFunc(c.Offers, func(o *Offer) bool { return o.version == v }) {
			versions = append(versions, v)
		}
	}
	return versions
}

// Unverifiable fails if a flaw in the schema would leave something unchecked.
func (c *Contract) Unverifiable(v Validation) error {
	for _, o := range c.Offers {
		if err := o.unverifiable(v); err != nil {
			return err
		}
	}
	return nil
}
