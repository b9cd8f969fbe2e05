package xmltree

import (
	"iter"
	"maps"
	"strings"
)

// Scope is the prefixes in force at an element. A nil Scope binds only "xml".
type Scope struct {
	outer    *Scope
	own      map[string]string // what this element declares, by prefix
	order    []string          // the keys of own, as they were declared
	prefixed bool              // whether it or an outer scope binds more than the default namespace
}

// Lookup returns a prefix's namespace, or "" if it has none.
func (s *Scope) Lookup(prefix string) string {
	if prefix == "xml" {
		return NamespaceXML
	}
	for ; s != nil; s = s.outer {
		if namespace, found := s.own[prefix]; found {
			return namespace
		}
	}
	return ""
}

// Resolve reads a value such as xsd:int. One with no prefix is in the default namespace. It reports
// false if the value is no qualified name, or its prefix is not declared.
func (s *Scope) Resolve(qualified string) (Name, bool) {
	prefix, local, hasPrefix := strings.Cut(qualified, ":")
	if !hasPrefix {
		return Name{Local: qualified, Namespace: s.Lookup("")}, IsName(qualified)
	}
	name := Name{Prefix: prefix, Local: local, Namespace: s.Lookup(prefix)}
	return name, prefix != "" && name.Namespace != "" && IsName(local)
}

// All returns the namespace of every prefix in force.
func (s *Scope) All() map[string]string {
	if s == nil {
		return map[string]string{"xml": NamespaceXML}
	}
	all := s.outer.All()
	maps.Copy(all, s.own)
	if all[""] == "" {
		delete(all, "")
	}
	return all
}

// With returns a scope inside s that has one more prefix.
func (s *Scope) With(prefix, namespace string) *Scope {
	return s.Inside(&Node{Prefix: prefix, NamespaceURI: namespace})
}

// Since yields the prefixes of s with their namespaces, the outermost first. If s is within the
// other scope, it leaves out those that it has from there.
func (s *Scope) Since(other *Scope) iter.Seq2[string, string] {
	return func(yield func(prefix, namespace string) bool) { s.since(other, s, yield) }
}

func (s *Scope) since(other, innermost *Scope, yield func(prefix, namespace string) bool) bool {
	if s == nil || s == other {
		return true
	}
	if !s.outer.since(other, innermost, yield) {
		return false
	}
	for _, prefix := range s.order {
		namespace := s.own[prefix]
		if innermost.Lookup(prefix) == namespace && !yield(prefix, namespace) {
			return false
		}
	}
	return true
}

// Scopes finds the scopes of elements. It remembers them, so that asking about
// every child of one element does not read its attributes again each time.
type Scopes struct {
	known map[*Node]*Scope
	// ofFolded is what inherited has found for folded elements, which are slow to go through.
	ofFolded map[*Node][]binding
}

// At returns the scope in force inside n.
func (s *Scopes) At(n *Node) *Scope {
	if n == nil || !IsElement(n) {
		return nil
	}
	if scope, found := s.known[n]; found {
		return scope
	}
	scope := s.At(n.Parent).Inside(n)
	if s.known == nil {
		s.known = map[*Node]*Scope{}
	}
	s.known[n] = scope
	return scope
}

// Inside returns the scope of an element that stands in s. That is s itself if it declares nothing.
func (s *Scope) Inside(n *Node) *Scope {
	scope := s
	bind := func(prefix, namespace string) {
		if scope == s {
			scope = &Scope{outer: s, own: map[string]string{}, prefixed: s != nil && s.prefixed}
		}
		if _, isBound := scope.own[prefix]; !isBound {
			scope.order = append(scope.order, prefix)
		}
		scope.own[prefix] = namespace
		scope.prefixed = scope.prefixed || prefix != ""
	}
	for _, a := range n.Attr {
		if prefix, is := IsDeclaration(a); is {
			bind(prefix, a.Value)
		}
	}
	// A built element need not declare its own name's prefix.
	if scope.Lookup(n.Prefix) != n.NamespaceURI {
		bind(n.Prefix, n.NamespaceURI)
	}
	return scope
}
