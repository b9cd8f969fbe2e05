package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

var processes = map[string]Process{"lax": Lax, "skip": Skip}

// wildcard reads an any or an anyAttribute.
func wildcard(n node) *Wildcard {
	w := &Wildcard{Process: processes[n.attribute("processContents")]}
	_, isGiven := xmltree.Attribute(n.Node, "", "namespace")
	w.Except = !isGiven
	for word := range strings.FieldsSeq(n.attribute("namespace")) {
		switch word {
		case "##any":
			w.Except = true
		case "##other":
			w.Except = true
			w.Namespaces = []string{n.target, ""}
		case "##targetNamespace":
			w.Namespaces = append(w.Namespaces, n.target)
		case "##local":
			w.Namespaces = append(w.Namespaces, "")
		default:
			w.Namespaces = append(w.Namespaces, word)
		}
	}
	return w
}

func either(a, b bool) bool { return a || b }
func both(a, b bool) bool   { return a && b }

// combined returns the wildcard that allows a namespace if either or both of two do, with the
// Process of the first. One that is nil is left out.
func combined(a, b *Wildcard, join func(a, b bool) bool) *Wildcard {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	w := &Wildcard{Except: join(a.Except, b.Except), Process: a.Process}
	for _, namespace := range slices.Concat(a.Namespaces, b.Namespaces) {
		if join(a.Allows(namespace), b.Allows(namespace)) != w.Allows(namespace) {
			w.Namespaces = append(w.Namespaces, namespace)
		}
	}
	return w
}
