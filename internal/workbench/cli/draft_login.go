package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// draftLogin is what a draft needs to log in by itself, since a LOGIN must be in the same file.
// The zero value is no login.
type draftLogin struct {
	service, baseURL string
	// elements are the service and all that it refers to, as XML, and names are theirs.
	elements, names []string
	// inputs are the names of the service's.
	inputs []string
	// condition, unless empty, is a Login condition of the same file.
	condition string
}

// referringAttributes name another service or binding of a file.
var referringAttributes = []string{"INPUT", "OUTPUT", "REBIND", "SERVICE"}

// copyLogin takes a service out of its WIDL file. A service of another kind gives the zero value.
func copyLogin(entry *catalog.Entry) (login draftLogin, err error) {
	if entry == nil || !strings.EqualFold(filepath.Ext(entry.Path()), ".widl") {
		return login, nil
	}
	data, err := os.ReadFile(entry.Path())
	if err != nil {
		return login, err
	}
	file, err := source.Open(entry.Path(), data)
	if err != nil {
		return login, err
	}
	name := entry.Signature().Name
	login.service = name[strings.LastIndexByte(name, '.')+1:]
	login.baseURL = widlAttribute(file.Root, "BASEURL")
	for _, input := range entry.Signature().Inputs {
		login.inputs = append(login.inputs, input.Name)
	}

	wanted := []string{"SERVICE " + strings.ToLower(login.service)}
	for i := 0; i < len(wanted); i++ { // it grows
		for n := range xmltree.Elements(file.Root) {
			if keyOf(n) != wanted[i] {
				continue
			}
			login.elements = append(login.elements, xmltree.Of(n).String())
			login.names = append(login.names, widlAttribute(n, "NAME"))
			wanted = addReferred(wanted, n)
		}
	}
	login.condition = findLoginCondition(file.Root)
	return login, nil
}

// keyOf returns the kind and the name of a service or a binding.
func keyOf(n *xmltree.Node) string {
	kind := strings.ToUpper(n.Data)
	if kind == "BINDING" {
		kind = strings.ToUpper(cmp.Or(widlAttribute(n, "TYPE"), "Output"))
	}
	return kind + " " + strings.ToLower(widlAttribute(n, "NAME"))
}

// addReferred adds the keys of what an element and its children name.
func addReferred(keys []string, n *xmltree.Node) []string {
	for _, attribute := range referringAttributes {
		name := strings.ToLower(widlAttribute(n, attribute))
		key := strings.Replace(attribute, "REBIND", "OUTPUT", 1) + " " + name
		if name != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for child := range xmltree.Elements(n) {
		keys = addReferred(keys, child)
	}
	return keys
}

// findLoginCondition returns the first that can stand in any binding, which one that uses a REGION cannot.
func findLoginCondition(root *xmltree.Node) string {
	for binding := range xmltree.Elements(root) {
		children := slices.Collect(xmltree.Elements(binding))
		if slices.ContainsFunc(children, func(n *xmltree.Node) bool { return strings.EqualFold(n.Data, "REGION") }) {
			continue
		}
		for _, n := range children {
			if strings.EqualFold(n.Data, "CONDITION") && strings.EqualFold(widlAttribute(n, "TYPE"), "Login") {
				return xmltree.Of(n).String()
			}
		}
	}
	return ""
}

// widlAttribute looks a name up in any letter case.
func widlAttribute(n *xmltree.Node, name string) string {
	for _, a := range n.Attr {
		if strings.EqualFold(a.Name.Local, name) {
			return a.Value
		}
	}
	return ""
}
