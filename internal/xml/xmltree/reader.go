package xmltree

import (
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/antchfx/xmlquery"
)

// reader parses one document. Names and most text are slices of the source.
type reader struct {
	text   string
	at     int // the offset of the next byte to read
	limits Limits
	stamp  *xmlquery.ProcInstData // marks the nodes as lent; nil if they are not

	open      *Node // the innermost open element, or the document node
	depth     int
	bindings  Bindings
	marks     []int  // for each open element, the bindings to go back to
	attrs     []Attr // of the tag being read
	mostAttrs int    // how many of those have been charged for

	unescaped strings.Builder // holds the texts that had references in them
	nodeSlab  []Node          // allocated, but not yet used
	attrSlab  []Attr
	nodesLeft int // an estimate, to size slabs

	// respelled is the last offset at which the writer would spell something
	// differently from the source. Content that starts after it is plain; see plainLength.
	respelled int

	skimmer *skimmer // nil if the whole tree is built
}

func (r *reader) fail(at int, format string, args ...any) error {
	return &SyntaxError{Position: PositionAt(r.text, at), Message: fmt.Sprintf(format, args...)}
}

func (r *reader) rest() string { return r.text[r.at:] }

// skip reads past prefix if that comes next, and reports whether it did.
func (r *reader) skip(prefix string) bool {
	found := strings.HasPrefix(r.rest(), prefix)
	if found {
		r.at += len(prefix)
	}
	return found
}

// peek returns the byte at an offset from here. Past the end it returns 0, which XML cannot hold.
func (r *reader) peek(offset int) byte {
	if at := uint(r.at + offset); at < uint(len(r.text)) {
		return r.text[at]
	}
	return 0
}

func (r *reader) skipByte(c byte) bool {
	found := r.peek(0) == c
	if found {
		r.at++
	}
	return found
}

// skipSpace reports whether there was any. ParseString has already removed "\r".
func (r *reader) skipSpace() bool {
	start := r.at
	for r.at < len(r.text) && (r.text[r.at] == ' ' || r.text[r.at] == '\n' || r.text[r.at] == '\t') {
		r.at++
	}
	return r.at > start
}

// until reads past end and returns what stood before it. The error calls that what.
func (r *reader) until(end, what string) (string, error) {
	body, _, found := strings.Cut(r.rest(), end)
	if !found {
		return "", r.fail(r.at, "%s is never closed", what)
	}
	r.at += len(body) + len(end)
	return body, nil
}

// add appends a node that starts at the given offset to the open element.
func (r *reader) add(kind xmlquery.NodeType, data string, at int) (*Node, error) {
	if len(r.nodeSlab) == 0 {
		if err := r.takeNodes(); err != nil {
			return nil, err
		}
	}
	return r.fill(kind, data, at, r.open), nil
}

// fill appends the next node of the slab, which must have one, to a parent.
func (r *reader) fill(kind xmlquery.NodeType, data string, at int, parent *Node) *Node {
	n := &r.nodeSlab[0]
	r.nodeSlab = r.nodeSlab[1:]
	n.Type = kind
	n.Data = data
	n.LineNumber = at << plainBits
	n.ProcInst = r.stamp
	appendChild(parent, n)
	return n
}

// takeNodes refills nodeSlab.
func (r *reader) takeNodes() error {
	if r.skimmer != nil {
		n, err := r.skimmer.node(r.limits.Meter)
		r.nodeSlab = unsafe.Slice(n, 1)
		return err
	}
	r.nodeSlab = r.limits.Pool.takeNodes(max(r.nodesLeft, 8, r.at/256))
	r.nodesLeft -= len(r.nodeSlab)
	return r.limits.Meter.Spend(len(r.nodeSlab) * nodeSize)
}

// document reads the whole text, and returns its root element.
func (r *reader) document() (*Node, error) {
	if err := r.checkCharacters(); err != nil {
		return nil, err
	}
	// The document node keeps the source for the writer, and is ordered before offset 0.
	r.open = &Node{Type: xmlquery.DocumentNode, Data: r.text, LineNumber: -1 << plainBits, ProcInst: r.stamp}
	r.nodesLeft = strings.Count(r.text, "<")
	if err := r.skipDeclaration(); err != nil {
		return nil, err
	}

	var root *Node
	r.skipSpace()
	for r.at < len(r.text) {
		var err error
		switch rest := r.rest(); {
		case strings.HasPrefix(rest, "<!--"), strings.HasPrefix(rest, "<?"):
			err = r.markup()
		case root == nil && r.skip("<!DOCTYPE"):
			err = r.doctype()
		case rest[0] != '<':
			err = r.fail(r.at, "text outside the root element")
		case root != nil:
			err = r.fail(r.at, "markup after the root element: a document has one root")
		default:
			err = r.rootElement()
			root = r.open.LastChild
		}
		if err != nil {
			return nil, err
		}
		r.skipSpace()
	}
	if root == nil {
		return nil, r.fail(r.at, "no root element")
	}
	return root, nil
}

// skipDeclaration reads past the XML declaration, if there is one.
func (r *reader) skipDeclaration() error {
	// Strictly nothing may precede the declaration, but PHP servers often send a blank line.
	r.skipSpace()
	// A longer name, such as xml-stylesheet, starts a processing instruction.
	if !strings.HasPrefix(r.rest(), "<?xml") || NameLength(r.rest()[2:]) != len("xml") {
		return nil
	}
	_, err := r.until("?>", "the XML declaration")
	return err
}

// checkCharacters checks the whole text at once, so that nothing else has to.
func (r *reader) checkCharacters() error {
	at := IllegalAt(r.text)
	if at < 0 {
		return nil
	}
	switch c, _ := utf8.DecodeRuneInString(r.text[at:]); c {
	case utf8.RuneError:
		return r.fail(at, "invalid UTF-8: use UTF-8, or declare the encoding that is used")
	case 0:
		return r.fail(at, "XML cannot hold U+0000; if this is UTF-16, it needs a byte-order mark")
	default:
		return r.fail(at, "XML cannot hold %U", c)
	}
}

// rootElement reads the root and everything in it. It is a loop and not a
// recursion: r.open and the nodes' Parent pointers serve as the stack.
func (r *reader) rootElement() error {
	err := r.startTag()
	for err == nil && r.depth > 0 {
		err = r.next()
	}
	return err
}

// next reads one tag, or one piece of an element's other content.
func (r *reader) next() error {
	switch rest := r.rest(); {
	case len(rest) < 2:
		return r.fail(len(r.text), "the document ends inside <%s>", NameOf(r.open))
	case rest[0] != '<', rest[1] == '!' && strings.HasPrefix(rest, cdataStart):
		return r.characters()
	case rest[1] == '/':
		return r.endTag()
	case rest[1] == '!' || rest[1] == '?':
		return r.markup()
	case r.usualElement():
		return nil
	}
	return r.startTag()
}

// markup reads a comment or a processing instruction.
func (r *reader) markup() error {
	start := r.at
	switch {
	case r.skip("<!--"):
		return r.comment(start)
	case r.skip("<?"):
		return r.instruction(start)
	}
	return r.fail(start, `"<!" starts neither a comment nor a CDATA section`)
}

// comment reads on from after "<!--", which is at start.
func (r *reader) comment(start int) error {
	text, err := r.until("--", "a comment")
	if err != nil {
		return err
	}
	if !r.skip(">") {
		return r.fail(r.at-2, `a comment cannot hold "--"`)
	}
	_, err = r.add(xmlquery.CommentNode, text, start)
	return err
}

// instruction reads on from after "<?", which is at start.
func (r *reader) instruction(start int) error {
	target := r.word()
	targetEnds := r.skipSpace() || strings.HasPrefix(r.rest(), "?>")
	if target == "" || strings.EqualFold(target, "xml") || !targetEnds {
		return r.fail(start, "malformed processing instruction, or an XML declaration that is not first")
	}
	text, err := r.until("?>", "a processing instruction")
	if err != nil {
		return err
	}
	n, err := r.add(xmlquery.ProcessingInstruction, target, start)
	if err != nil {
		return err
	}
	n.ProcInst = &xmlquery.ProcInstData{Target: target, Inst: text}
	r.respelled = start
	return nil
}

// doctype skips a document type declaration. It refuses the parts that would
// change the document, since ignoring them would misread it.
func (r *reader) doctype() error {
	start := r.at
	inSubset := false  // between "[" and "]"
	inAttList := false // where anything in quotes is a default value
	for r.at < len(r.text) {
		var err error
		switch c := r.text[r.at]; {
		case r.skip("<!ENTITY"):
			return r.refuseDTD(r.at-len("<!ENTITY"), "entities")
		case r.skip("<!--"):
			_, err = r.until("-->", "a comment")
		case r.skip("<!ATTLIST"):
			inAttList = true
		case c == '"' || c == '\'':
			if inAttList {
				return r.refuseDTD(r.at, "attribute defaults")
			}
			r.at++
			_, err = r.until(string(c), "a quotation")
		case c == '>' && !inSubset:
			r.at++
			return nil
		default:
			switch c {
			case '[':
				inSubset = true
			case ']':
				inSubset = false
			case '>':
				inAttList = false
			}
			r.at++
		}
		if err != nil {
			return err
		}
	}
	return r.fail(start, "the DOCTYPE is never closed")
}

func (r *reader) refuseDTD(at int, what string) error {
	return &SyntaxError{Position: PositionAt(r.text, at), Message: "a document that declares " + what + " is refused", NeedsDTD: true}
}
