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

// Asking is what a request has that tells its operation.
type Asking struct {
	Message    soap.Message
	Addressing soap.Addressing
	// Path is that of the URL, and Port what its query names. Both tell ports apart.
	Path, Port string
}

// PortParameter names a port in the query of a route's address.
const PortParameter = "port"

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
		// Otherwise a backend would go by the element, and might run what the contract does not have.
		candidates = offersWhere(c.byAction[action], func(o *Offer) bool { return first == nil || o.input.wrapper.Name.Local == "" })
	} else {
		// RPC servers pay no heed to the namespace, and so their clients often have it wrong.
		candidates = offersWhere(candidates, func(o *Offer) bool { return sameName(o.start, name) || o.input.rpc })
	}
	candidates = offersWhere(candidates, func(o *Offer) bool { return o.version == asking.Message.Frame.Version() })
	if len(candidates) == 0 {
		return nil, c.unknownOperation(name)
	}

	// Each test in turn narrows the candidates, unless none would pass it.
	preferences := []func(*Offer) bool{
		func(o *Offer) bool { return sameName(o.start, name) },
		func(o *Offer) bool { return o.name == asking.Port },
		func(o *Offer) bool { return o.action == action || o.actions.input == action },
		func(o *Offer) bool { return o.isAt(asking.Path) },
		func(o *Offer) bool { return o.input.rpc && o.hasPartsOf(asking.Message.Body) },
		func(o *Offer) bool { return (o.addressing != "") == (asking.Addressing.Namespace != "") },
	}
	for _, isPreferred := range preferences {
		if len(candidates) == 1 {
			break
		}
		if preferred := offersWhere(candidates, isPreferred); preferred != nil {
			candidates = preferred
		}
	}
	chosen := candidates[0]
	// Either might be a write that the client has not meant.
	if other := offersWhere(candidates, func(o *Offer) bool { return o.Service() != chosen.Service() }); other != nil {
		return nil, fault.Input("the request fits both %s and %s, and its action does not say which it is for", chosen.Name(), other[0].Name())
	}
	return chosen, nil
}

func offersWhere(offers []*Offer, isWanted func(*Offer) bool) (wanted []*Offer) {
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

func (p port) isAt(path string) bool { return p.address != nil && p.address.Path == path }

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

// AlsoNamedIn returns the offers that a backend might run as well as this one, or in its place. PHP calls a function
// for each header block, and for the Body's first element, by its name in any letter case.
func (o *Offer) AlsoNamedIn(m soap.Message) (named []*Offer) {
	for name := range o.otherNamesIn(m) {
		named = append(named, o.contract.byLooseName[name]...)
	}
	return named
}

// otherNamesIn returns, in lower case, those of the elements of a request that the operation does not declare.
func (o *Offer) otherNamesIn(m soap.Message) map[string]bool {
	names := map[string]bool{}
	for block := range m.Header.Top() {
		if name := xmltree.NameOf(block); !o.Declares(name) && !soap.IsForOneHop(name) {
			names[strings.ToLower(block.Data)] = true
		}
	}
	wrapper := o.input.wrapper
	for n := range m.Body.Elements().Top() {
		isPart := wrapper.Name.Local == "" && wrapper.Type.Content.Declared(n.Data) != nil
		if n.Data != o.start.Local && !isPart {
			names[strings.ToLower(n.Data)] = true
		}
	}
	return names
}
