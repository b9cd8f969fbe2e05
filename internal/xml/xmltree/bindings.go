package xmltree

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
