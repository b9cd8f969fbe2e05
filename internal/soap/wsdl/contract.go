package wsdl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source/spelling"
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
	c := &Contract{documents: d.documents, byElement: map[string][]*Offer{}, byAction: map[string][]*Offer{}}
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
func (c *Contract) Document(query, address string) (document []byte, found bool) {
	query = strings.ToLower(strings.TrimSuffix(query, "="))
	if query == "singlewsdl" {
		query = "wsdl"
	}
	i := slices.IndexFunc(c.documents, func(d *servedDocument) bool { return d.query == query })
	if i < 0 {
		return nil, false
	}
	return c.documents[i].at(address), true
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

// Asking is what a request has that tells its operation.
type Asking struct {
	Message    soap.Message
	Addressing soap.Addressing
	// Path is that of the URL, which tells ports apart.
	Path string
}

// Choose goes by the first element in the Body, and then by the action.
func (c *Contract) Choose(asking Asking) (*Offer, error) {
	var name xmltree.Name
	first := asking.Message.Body.First()
	if first != nil {
		name = xmltree.NameOf(first)
	}
	action := cmp.Or(asking.Addressing.Action, asking.Message.Action)
	candidates := c.byElement[name.Local]
	if candidates == nil {
		candidates = c.byAction[action]
	} else {
		// RPC servers pay no heed to the namespace, and so their clients often have it wrong.
		candidates = those(candidates, func(o *Offer) bool { return sameName(o.start, name) || o.input.rpc })
	}
	candidates = those(candidates, func(o *Offer) bool { return o.version == asking.Message.Frame.Version() })
	if len(candidates) == 0 {
		return nil, c.unknownOperation(name)
	}

	for _, isPreferred := range []func(*Offer) bool{
		func(o *Offer) bool { return sameName(o.start, name) },
		func(o *Offer) bool { return o.action == action || o.actions.input == action },
		func(o *Offer) bool { return o.address != nil && o.address.Path == asking.Path },
		func(o *Offer) bool { return o.input.rpc && o.hasPartsOf(asking.Message.Body) },
		func(o *Offer) bool { return (o.addressing != "") == (asking.Addressing.Namespace != "") },
	} {
		if len(candidates) == 1 {
			break
		}
		if preferred := those(candidates, isPreferred); preferred != nil {
			candidates = preferred
		}
	}
	chosen := candidates[0]
	// Either might be a write that the client has not meant.
	if other := those(candidates, func(o *Offer) bool { return o.Service() != chosen.Service() }); other != nil {
		return nil, fault.Input("the request fits both %s and %s, and its action does not say which it is for", chosen.Name(), other[0].Name())
	}
	return chosen, nil
}

func those(offers []*Offer, isWanted func(*Offer) bool) (wanted []*Offer) {
	for _, o := range offers {
		if isWanted(o) {
			wanted = append(wanted, o)
		}
	}
	return wanted
}

func (c *Contract) unknownOperation(element xmltree.Name) error {
	if element.Local == "" {
		return fault.Input("the Body is empty, and no operation takes that")
	}
	hint := spelling.Hint(element.Local, maps.Keys(c.byElement))
	if c.byElement[element.Local] != nil {
		hint = ""
	}
	return fault.Input("no operation takes the element {%.200s}%.80s%s", element.Namespace, element.Local, hint)
}

func sameName(a, b xmltree.Name) bool { return a.Local == b.Local && a.Namespace == b.Namespace }

// hasPartsOf tells overloaded operations apart.
func (o *Offer) hasPartsOf(body xmltree.Fragment) bool {
	var given []string
	if wrapper := body.First(); wrapper != nil {
		for n := range body.Within(wrapper).Elements().Top() {
			given = append(given, n.Data)
		}
	}
	return slices.Equal(given, namesIn(o.input.wrapper.Type.Content))
}

// isAnothers reports whether an action belongs to other operations alone. A backend that goes by the action
// would run one of those, without its settings or its script.
func (o *Offer) isAnothers(action string) bool {
	owners := o.contract.byAction[action]
	return owners != nil && !slices.ContainsFunc(owners, func(owner *Offer) bool { return owner.Service() == o.Service() })
}
