package xslt

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// result is a tree that is being built. It knows the prefixes in force, so that an element
// declares only those that its ancestors have not.
type result struct {
	builder  *xmltree.Builder
	account  account
	open     []openElement
	bindings xmltree.Bindings
	scopes   xmltree.Scopes // of the nodes that are copied
	// shareable is the root of a document that outlasts the result, and so need not be copied.
	shareable xpath.Node
	hasRaw    bool
	tooDeep   bool
}

type openElement struct {
	mark int // of the bindings
	// All the prefixes of these two are in force. Either may be nil.
	scope    *xmltree.Scope
	original *xmltree.Node
}

// maxResultDepth bounds the stack of whatever goes on to walk a result.
const maxResultDepth = 10_000

var errDeepResult = fault.New(http.StatusUnprocessableEntity, "the result nests more than %d elements deep", maxResultDepth)

// newResult takes its nodes from the heap if the pool is nil.
func newResult(m *memory, pool *xmltree.Pool) *result {
	out := &result{account: account{memory: m}}
	out.builder = pool.NewBuilder(&out.account)
	return out
}

func (out *result) err() error {
	if out.tooDeep {
		return errDeepResult
	}
	return out.builder.Err()
}

func (out *result) top() *openElement { return &out.open[len(out.open)-1] }

func (out *result) start(called xmltree.Name) {
	element := openElement{mark: out.bindings.Mark()}
	if len(out.open) > 0 {
		element.scope = out.top().scope
	}
	out.open = append(out.open, element)
	out.tooDeep = out.tooDeep || len(out.open) > maxResultDepth
	out.builder.Start(called)
	if !out.isBound(called.Prefix, called.Namespace) {
		out.bind(called.Prefix, called.Namespace)
	}
}

func (out *result) end() {
	out.builder.End()
	out.bindings.Undo(out.top().mark)
	out.open = out.open[:len(out.open)-1]
}

func (out *result) isBound(prefix, namespace string) bool {
	current, _ := out.bindings.Lookup(prefix)
	return current == namespace
}

func (out *result) bind(prefix, namespace string) {
	if _, replaces := out.bindings.Lookup(prefix); replaces {
		*out.top() = openElement{mark: out.top().mark}
	}
	out.bindings.Bind(prefix, namespace)
}

// declare gives the open element a namespace node, unless it needs the prefix for another.
func (out *result) declare(prefix, namespace string) {
	if !out.isBound(prefix, namespace) && out.builder.Declare(prefix, namespace) {
		out.bind(prefix, namespace)
	}
}

// declareScope gives the open element all the prefixes of a scope, which may be nil.
func (out *result) declareScope(scope *xmltree.Scope) {
	if scope == nil || scope == out.top().scope {
		return
	}
	for prefix, namespace := range scope.Since(out.top().scope) {
		out.declare(prefix, namespace)
	}
	out.top().scope = scope
}

// startCopy opens an element with the name and the namespace nodes of another.
func (out *result) startCopy(original *xmltree.Node) {
	isInPlace := len(out.open) > 0 && out.top().original == original.Parent
	out.start(xmltree.NameOf(original))
	if !isInPlace {
		out.declareScope(out.scopeOf(original))
	}
	for _, a := range original.Attr {
		if prefix, is := xmltree.IsDeclaration(a); is {
			out.declare(prefix, a.Value)
		}
	}
	out.builder.CopyNotes(original)
	out.top().original = original
}

// scopeOf returns one that has all the prefixes of an element, but perhaps for that of its own name.
// Siblings get the same one, unless they declare something.
func (out *result) scopeOf(element *xmltree.Node) *xmltree.Scope {
	if slices.ContainsFunc(element.Attr, isDeclaration) {
		return out.scopes.At(element)
	}
	// A parent is most often one row of many, and not worth remembering.
	if parent := element.Parent; parent != nil && len(parent.Attr) < 8 {
		if outer := out.scopes.At(parent.Parent); outer.Inside(parent) == outer {
			return outer
		}
	}
	return out.scopes.At(element.Parent)
}

func isDeclaration(a xmltree.Attr) bool {
	_, is := xmltree.IsDeclaration(a)
	return is
}

// attribute reports false if there is no element to take one.
func (out *result) attribute(called xmltree.Name, value string) bool {
	if !out.builder.TakesAttr() {
		return false
	}
	if called.Namespace != "" {
		called.Prefix = out.prefixFor(called)
		out.declare(called.Prefix, called.Namespace)
	}
	out.builder.Attr(called, value)
	return true
}

// prefixFor returns an attribute's own, unless it has none or that is taken.
func (out *result) prefixFor(called xmltree.Name) string {
	prefix := called.Prefix
	for i := 0; ; i++ {
		current, isTaken := out.bindings.Lookup(prefix)
		if prefix != "" && (!isTaken || current == called.Namespace) {
			return prefix
		}
		// Past a few, a number that is free at once keeps many namespaces on one element linear.
		prefix = "ns" + strconv.Itoa(i+1+i/8*out.bindings.Mark())
	}
}

func (out *result) text(value string, isRaw bool) {
	if isRaw && value != "" {
		out.hasRaw = true
		out.builder.RawText(value)
		return
	}
	out.builder.Text(value)
}

// copy adds a node with all that is in it. It reports false for an attribute that has no place.
func (out *result) copy(n xpath.Node) bool {
	switch kind := n.Kind(); {
	case kind == xpath.RootNode:
		out.copyChildren(n)
	case !n.IsWhole():
		out.startCopyWithAttributes(n.Tree())
		out.copyChildren(n)
		out.end()
	case kind == xpath.AttributeNode:
		return out.attribute(n.Name(), n.String())
	case kind == xpath.NamespaceNode:
		if out.builder.TakesAttr() {
			out.declare(n.Name().Local, n.String())
		}
	default:
		out.copyTree(n.Tree(), n.Root() == out.shareable)
	}
	return true
}

func (out *result) copyChildren(n xpath.Node) {
	for _, child := range n.AppendChildren(nil) {
		if out.err() == nil {
			out.copy(child)
		}
	}
}

func (out *result) copyTree(n *xmltree.Node, mayShare bool) {
	switch n.Type {
	case xmlquery.TextNode:
		out.text(n.Data, xmltree.IsRaw(n))
	case xmlquery.CommentNode:
		out.builder.Comment(n.Data)
	case xmlquery.ProcessingInstruction:
		out.builder.Instruction(n.Data, xmltree.Text(n))
	default:
		// A shared element takes along only the prefixes that it mentions, so the rest must be here already.
		if mayShare && out.hasPrefixesOf(n.Parent) {
			out.builder.Share(n)
			return
		}
		out.startCopyWithAttributes(n)
		for child := n.FirstChild; child != nil && out.err() == nil; child = child.NextSibling {
			out.copyTree(child, mayShare)
		}
		out.end()
	}
}

func (out *result) hasPrefixesOf(element *xmltree.Node) bool {
	if len(out.open) > 0 && out.top().original == element {
		return true
	}
	return out.scopes.At(element) == nil
}

func (out *result) startCopyWithAttributes(original *xmltree.Node) {
	out.startCopy(original)
	for _, a := range original.Attr {
		if _, declares := xmltree.Declares(a); !declares {
			out.attribute(xmltree.AttrName(a), a.Value)
		}
	}
}
