package xmltree

import (
	"encoding/xml"
	"iter"
	"maps"
	"strings"
)

// IsDeclaration reports whether an attribute is one that a document could use to declare a prefix.
func IsDeclaration(a Attr) (prefix string, is bool) {
	prefix, is = Declares(a)
	return prefix, is && prefix != notePrefix
}

// Declares returns the prefix that an attribute declares, "" for the default
// namespace, and whether it is a declaration at all.
func Declares(a Attr) (prefix string, is bool) {
	if a.Name.Space == "xmlns" {
		return a.Name.Local, true
	}
	return "", a.Name.Space == "" && a.Name.Local == "xmlns"
}

// declaration returns the attribute that binds prefix to namespace.
func declaration(prefix, namespace string) Attr {
	if prefix == "" {
		return Attr{Name: xml.Name{Local: "xmlns"}, Value: namespace}
	}
	return Attr{Name: xml.Name{Space: "xmlns", Local: prefix}, Value: namespace, NamespaceURI: "xmlns"}
}

// Bindings tracks the prefixes in force while a tree is read or written.
type Bindings struct {
	unprefixed string // the default namespace, apart so that most documents need no map
	prefixed   map[string]string
	replaced   []binding // what each bind overwrote, for undo
	outer      *Scope    // has the prefixes from further out, while a fold is read
}

type binding struct{ prefix, namespace string }

// Lookup reports the default namespace as bound, even if it is none.
func (b *Bindings) Lookup(prefix string) (namespace string, bound bool) {
	switch prefix {
	case "":
		return b.unprefixed, true
	case "xml":
		return NamespaceXML, true
	}
	namespace = b.prefixed[prefix]
	if namespace == "" {
		namespace = b.outer.Lookup(prefix)
	}
	return namespace, namespace != ""
}

// Bind lasts until Undo.
func (b *Bindings) Bind(prefix, namespace string) {
	old, _ := b.Lookup(prefix)
	b.replaced = append(b.replaced, binding{prefix: prefix, namespace: old})
	b.set(prefix, namespace)
}

func (b *Bindings) set(prefix, namespace string) {
	if prefix == "" {
		b.unprefixed = namespace
		return
	}
	if b.prefixed == nil {
		b.prefixed = map[string]string{}
	}
	b.prefixed[prefix] = namespace
}

// Mark returns a point that Undo can go back to.
func (b *Bindings) Mark() int { return len(b.replaced) }

// Undo takes back all that has been bound since a mark.
func (b *Bindings) Undo(mark int) {
	for i := len(b.replaced) - 1; i >= mark; i-- {
		b.set(b.replaced[i].prefix, b.replaced[i].namespace)
	}
	b.replaced = b.replaced[:mark]
}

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

// inherited returns the declarations that an element must take along when it
// leaves its ancestors: the default namespace, and each of their prefixes that
// it mentions anywhere, since a value such as xsi:type="xsd:int" needs its
// prefix too. Taking all of them would cost declarations times elements.
func (s *Scopes) inherited(n *Node) []binding {
	outer := s.At(n.Parent)
	if n.Prefix == "" && (outer == nil || !outer.prefixed) {
		return nil
	}
	if !isFolded(n) {
		return s.mentioned(n, outer)
	}
	needed, isKnown := s.ofFolded[n]
	if !isKnown {
		needed = s.mentioned(n, outer)
		if s.ofFolded == nil {
			s.ofFolded = map[*Node][]binding{}
		}
		s.ofFolded[n] = needed
	}
	return needed
}

// mentioned returns the bindings of outer that n relies on.
func (s *Scopes) mentioned(n *Node, outer *Scope) []binding {
	// settled are the prefixes that need no declaration, or have been given one.
	settled := map[string]bool{"xml": true, n.Prefix: true}
	for _, a := range n.Attr {
		if prefix, is := Declares(a); is {
			settled[prefix] = true
		}
	}
	var needed []binding
	if !settled[""] {
		needed = append(needed, binding{namespace: outer.Lookup("")})
	}
	s.mentions(n, func(prefix string) {
		namespace := outer.Lookup(prefix)
		if prefix != "" && namespace != "" && !settled[prefix] {
			settled[prefix] = true
			needed = append(needed, binding{prefix: prefix, namespace: namespace})
		}
	})
	return needed
}

// mentions reports every word under n that could be a prefix.
func (s *Scopes) mentions(n *Node, report func(prefix string)) {
	if isFold(n) {
		s.mentionsInFold(n, report)
	}
	if IsText(n) {
		for prefix := range prefixesIn(n.Data) {
			report(prefix)
		}
	}
	if !IsElement(n) {
		return
	}
	report(n.Prefix)
	for _, a := range n.Attr {
		if _, is := Declares(a); is {
			continue
		}
		report(a.Name.Space)
		// Any word counts here: some attributes list bare prefixes.
		for word := range strings.FieldsFuncSeq(a.Value, endsName) {
			report(word)
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		s.mentions(child, report)
	}
}

func (s *Scopes) mentionsInFold(fold *Node, report func(prefix string)) {
	for n := range s.unfoldBriefly(fold) {
		s.mentions(n, report)
	}
}

// prefixesIn yields each name in text that a colon follows.
func prefixesIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			before, after, found := strings.Cut(text, ":")
			if !found {
				return
			}
			head := strings.TrimRightFunc(before, func(r rune) bool { return !endsName(r) })
			if word := before[len(head):]; word != "" && !yield(word) {
				return
			}
			text = after
		}
	}
}

func endsName(r rune) bool { return !IsNameRune(r, false) }
