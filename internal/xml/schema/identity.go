package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Identity is a unique, a key or a keyref. It holds within each element that is declared with it.
type Identity struct {
	// Kind is its tag.
	Kind, Name string
	// Selector finds the elements that it is about, and Fields their values.
	Selector Paths
	Fields   []Paths
	// Refers is what a keyref must find its values in, and is otherwise nil.
	Refers *Identity
}

// Paths are alternatives.
type Paths []Path

// Path leads down from an element.
type Path struct {
	// AnyDepth means that the steps may start from any descendant too.
	AnyDepth bool
	Steps    []NameTest
	// Attribute is nil if the path ends at an element.
	Attribute *NameTest
}

// NameTest matches any local name if Local is "*".
type NameTest struct {
	Namespace, Local string
	AnyNamespace     bool
}

// Matches reports whether a name passes.
func (t NameTest) Matches(namespace, local string) bool {
	return (t.Local == local || t.Local == "*") && (t.AnyNamespace || t.Namespace == namespace)
}

// reference is a keyref, whose key may not have been read yet.
type reference struct {
	at     node
	keyref *Identity
	flaws  *flaws
}

// identitiesIn reads those of an element's declaration.
func (r *Reader) identitiesIn(element node) (all []*Identity) {
	for _, n := range element.children() {
		if n.Data != "unique" && n.Data != "key" && n.Data != "keyref" {
			continue
		}
		identity := &Identity{Kind: n.Data, Name: n.attribute("name")}
		for _, part := range n.children() {
			paths, err := parsePaths(part.attribute("xpath"), part.Data == "field", r.scopes.At(part.Node))
			switch {
			case err != nil:
				r.doubt(part, "the xpath %.100q cannot be used: %v", part.attribute("xpath"), err)
			case part.Data == "field":
				identity.Fields = append(identity.Fields, paths)
			default:
				identity.Selector = paths
			}
		}
		if len(n.children()) < 2 {
			r.doubt(n, "the %s needs a selector and a field", n.Data)
		}
		if n.Data == "keyref" {
			r.references = append(r.references, reference{at: n, keyref: identity, flaws: r.noted})
		} else {
			r.identities[declaredKey(n).qualified] = identity
		}
		all = append(all, identity)
	}
	return all
}

func (r *Reader) linkReferences() {
	for _, ref := range r.references {
		restore := r.noteIn(ref.flaws)
		refer := ref.at.attribute("refer")
		key := r.identities[r.resolve(ref.at, "", refer).qualified]
		if key == nil || len(key.Fields) != len(ref.keyref.Fields) {
			r.doubt(ref.at, "there is no key or unique %s with as many fields", refer)
		}
		ref.keyref.Refers = key
		restore()
	}
}

// parsePaths reads the little of XPath that a selector or a field may use.
func parsePaths(text string, isField bool, scope *xmltree.Scope) (paths Paths, err error) {
	for written := range strings.SplitSeq(strings.Join(strings.Fields(text), ""), "|") {
		var path Path
		written, path.AnyDepth = strings.CutPrefix(written, ".//")
		for step := range strings.SplitSeq(written, "/") {
			if path.Attribute != nil {
				return nil, errors.New("nothing may follow an attribute")
			}
			if step == "." {
				continue
			}
			name, isAttribute := strings.CutPrefix(strings.Replace(step, "attribute::", "@", 1), "@")
			test, isValid := parseNameTest(strings.TrimPrefix(name, "child::"), scope)
			switch {
			case !isValid || isAttribute && !isField:
				return nil, fmt.Errorf("%.40q is not a step that it may have, or its prefix is not declared", step)
			case isAttribute:
				path.Attribute = &test
			default:
				path.Steps = append(path.Steps, test)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// parseNameTest takes a bare name to be in no namespace, as XPath does.
func parseNameTest(text string, scope *xmltree.Scope) (test NameTest, isValid bool) {
	prefix, local, hasPrefix := strings.Cut(text, ":")
	if !hasPrefix {
		return NameTest{Local: text, AnyNamespace: text == "*"}, text == "*" || xmltree.IsName(text)
	}
	test = NameTest{Namespace: scope.Lookup(prefix), Local: local}
	return test, prefix != "" && test.Namespace != "" && (local == "*" || xmltree.IsName(local))
}
