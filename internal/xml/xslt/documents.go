package xslt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// document is one that a stylesheet reads. That of a file is shared by all runs.
type document struct {
	children xmltree.Fragment // empty unless the library has it
	path     string           // empty unless it is a file
	dtd      *dtd.Document    // may be nil
	// file is how that stood when it was read. It is nil for one that was read at load, and so is watched.
	file fs.FileInfo
	// kept has an index for each key.
	kept sync.Map
}

// view is a document in one run.
type view struct {
	*document
	// root is the run's own, so that documents are ordered by when it first used them.
	root    xpath.Node
	number  int // for generate-id()
	indexes map[*key]*xpath.Index
	tallies map[tallyKey]tally
	// meter is charged for those two.
	meter xmltree.Meter
}

func (r *run) newView(d *document, root xpath.Node, meter xmltree.Meter) *view {
	r.viewCount++
	return &view{document: d, root: root, number: r.viewCount, meter: meter}
}

// addView makes one that lasts for the run.
func (r *run) addView(d *document, root xpath.Node) *view {
	if r.views == nil {
		r.views = map[xpath.Node]*view{}
	}
	r.views[root] = r.newView(d, root, &r.memory)
	return r.views[root]
}

// viewOf makes one for a document that the run has built itself, or was given in a param.
func (r *run) viewOf(n xpath.Node) *view {
	root := n.Root()
	if root == r.source.root {
		return r.source
	}
	if slot := root.Slot(); slot != nil {
		if slot.Value == nil {
			slot.Value = r.newView(new(document), root, &r.values)
		}
		return slot.Value.(*view)
	}
	if v := r.views[root]; v != nil {
		return v
	}
	return r.addView(new(document), root)
}

func (r *run) openSource() error {
	children, err := r.space.strip(r.Children, r.budget.Pool(), r.budget)
	if err != nil {
		return err
	}
	root, err := xpath.JoinedRoot(children, r.budget)
	r.source = r.addView(&document{path: r.Path, dtd: r.DTD}, root)
	return err
}

func (n names) documentFunction() xpath.Extension {
	base := baseOf(n.Path, n.DTD, n.element)
	check := func(constants []xpath.Value) error {
		if len(constants) == 1 && constants[0] != nil {
			n.lookups = append(n.lookups, lookup{site: n.site(n.element), base: base, reference: constants[0].String()})
		}
		return nil
	}
	call := func(frame xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
		return frame.(*run).documents(arguments, base)
	}
	return xpath.Extension{MinArguments: 1, MaxArguments: 2, Result: xpath.KindNodeSet, Reads: xpath.ReadsNothing, Check: check, Call: call}
}

// documents is document(). A reference is relative to its second argument, or else to the
// node that holds it, or else to the stylesheet.
func (r *run) documents(arguments []xpath.Value, stylesheet string) (xpath.NodeSet, error) {
	var relativeTo xpath.NodeSet
	if len(arguments) > 1 {
		if relativeTo, _ = arguments[1].(xpath.NodeSet); len(relativeTo) == 0 {
			return nil, errors.New("the second argument of document() must have a node")
		}
	}
	references, isNodes := arguments[0].(xpath.NodeSet)
	if !isNodes {
		return r.document(arguments[0].String(), relativeTo, stylesheet)
	}
	var roots xpath.NodeSet
	for i, reference := range references {
		base := relativeTo
		if base == nil {
			base = references[i:]
		}
		root, err := r.document(reference.String(), base, stylesheet)
		if err = cmp.Or(err, r.proceed()); err != nil {
			return nil, err
		}
		roots = append(roots, root...)
	}
	return xpath.InDocumentOrder(roots), nil
}

type documentRequest struct{ base, reference string }

// document returns one root, or none if there is no such file.
func (r *run) document(reference string, relativeTo xpath.NodeSet, base string) (xpath.NodeSet, error) {
	reference = xmltree.TrimSpace(reference)
	if len(relativeTo) > 0 {
		switch holder := r.views[relativeTo[0].Root()]; {
		case holder == r.source && reference == "":
			return xpath.NodeSet{holder.root}, nil
		case holder != nil && holder.path != "":
			base = baseOf(holder.path, holder.dtd, relativeTo[0].Tree())
		}
	}

	asked := documentRequest{base: base, reference: reference}
	roots, isKnown := r.asked[asked]
	if isKnown {
		return roots, nil
	}
	v, err := r.openFile(base, reference)
	if err != nil {
		f := fault.From(err)
		f.Message = fmt.Sprintf("the document %s cannot be read: %s", reference, f.Message)
		return nil, f
	}
	if v == nil {
		r.warn(fmt.Sprintf("there is no document %s", reference))
	} else {
		roots = xpath.NodeSet{v.root}
	}
	if r.asked == nil {
		r.asked = map[documentRequest]xpath.NodeSet{}
	}
	r.asked[asked] = roots
	return roots, r.memory.Spend(entrySize + len(reference))
}

// openFile gives a file the same nodes throughout a run.
func (r *run) openFile(base, reference string) (*view, error) {
	path, err := r.library.files.locate(base, reference)
	if err != nil {
		return nil, err
	}
	if r.Path != "" && path == filepath.Clean(r.Path) {
		return r.source, nil
	}
	if v := r.byPath[path]; v != nil {
		return v, nil
	}
	d, err := r.library.open(path, &r.memory)
	if d == nil {
		return nil, err
	}
	root, err := xpath.JoinedRoot(d.children, &r.memory)
	if r.byPath == nil {
		r.byPath = map[string]*view{}
	}
	r.byPath[path] = r.addView(d, root)
	return r.byPath[path], err
}
