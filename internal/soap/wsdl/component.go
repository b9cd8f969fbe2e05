package wsdl

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// component is an element of a WSDL. One with a nil Node is absent, and has no attributes
// or children, so lookups can be chained.
type component struct {
	*xmltree.Node
	file *source.File
}

func rootOf(file *source.File) component { return component{Node: file.Root, file: file} }

// componentKey names a top-level component, such as a message or a binding.
type componentKey struct{ tag, namespace, name string }

// anyNamespace is the namespace of a componentKey that goes by the bare name.
const anyNamespace = "*"

// attribute returns the trimmed value, or "" if the attribute or the component is absent.
func (c component) attribute(name string) string {
	if c.Node == nil {
		return ""
	}
	value, _ := xmltree.Attribute(c.Node, "", name)
	return xmltree.TrimSpace(value)
}

// child goes by the local name alone, so that soap:body and soap12:body are alike.
func (c component) child(tag string) component {
	return component{Node: xmltree.Child(c.Node, tag), file: c.file}
}

// documentation returns "" if the component has none.
func (c component) documentation() string {
	element := c.child("documentation")
	if element.Node == nil {
		return ""
	}
	return source.Description(xmltree.Text(element.Node))
}

func (c component) children(tag string) (children []component) {
	if c.Node == nil {
		return nil
	}
	for n := range xmltree.Elements(c.Node) {
		if n.Data == tag {
			children = append(children, component{Node: n, file: c.file})
		}
	}
	return children
}

// named returns the component, with that tag, that an attribute of at names.
func (r *reader) named(at component, attribute, tag string) component {
	if at.Node == nil {
		return component{}
	}
	qualified := at.attribute(attribute)
	colon := strings.IndexByte(qualified, ':')
	name := qualified[colon+1:]
	prefix := qualified[:max(colon, 0)]
	found := cmp.Or(
		r.components[componentKey{tag: tag, namespace: r.scopes.At(at.Node).Lookup(prefix), name: name}],
		r.components[componentKey{tag: tag, namespace: anyNamespace, name: name}],
	)
	if found.Node == nil {
		r.fail(at, "the %s %q is not defined", tag, qualified)
	}
	return found
}

// warn notes something that is left out, though the rest of the WSDL can be used.
func (r *reader) warn(at component, format string, args ...any) {
	r.warnings = append(r.warnings, at.file.Place(at.Node).Errorf(format, args...))
}

// fail notes a mistake in the port or the operation that is being read.
func (r *reader) fail(at component, format string, args ...any) {
	if r.flaw == nil {
		r.flaw = at.file.Place(at.Node).Errorf(format, args...)
	}
}

// leaveOutIfFlawed reports whether fail has been called since it last was, and then warns of that.
func (r *reader) leaveOutIfFlawed(kind, name string) bool {
	flaw := r.flaw
	r.flaw = nil
	if flaw == nil {
		return false
	}
	r.flaws = append(r.flaws, flaw)
	r.warnings = append(r.warnings, flaw.Errorf("the %s %s is left out, because %s", kind, name, flaw.Message))
	return true
}
