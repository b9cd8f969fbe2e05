package xmltree

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
)

// reader parses one document. Names and most text are slices of the source.
type reader struct {
	text      string
	at        int
	limits    Limits
	stamp     *xmlquery.ProcInstData // marks the nodes as lent; nil if they are not
	open      *Node                  // the innermost open element, or the document node
	depth     int
	bindings  bindings
	marks     []int  // for each open element, the bindings to go back to
	attrs     []Attr // of the tag being read
	unescaped strings.Builder
	nodeSlab  []Node
	attrSlab  []Attr
	nodesLeft int // an estimate, to size slabs
	// respelled is the last offset at which the writer would not write what the source has.
	respelled int
}

func (r *reader) fail(at int, format string, args ...any) error {
	return &SyntaxError{Position: positionAt(r.text, at), Message: fmt.Sprintf(format, args...)}
}

func (r *reader) rest() string { return r.text[r.at:] }

func (r *reader) skip(prefix string) bool {
	found := strings.HasPrefix(r.rest(), prefix)
	if found {
		r.at += len(prefix)
	}
	return found
}

// peek returns the byte at an offset from here, or past the end 0, which XML cannot hold.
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

func (r *reader) skipSpace() bool {
	start := r.at
	for r.at < len(r.text) && (r.text[r.at] == ' ' || r.text[r.at] == '\n' || r.text[r.at] == '\t') {
		r.at++
	}
	return r.at > start
}

// until reads past end and returns what stood before it.
func (r *reader) until(end, what string) (string, error) {
	body, _, found := strings.Cut(r.rest(), end)
	if !found {
		return "", r.fail(r.at, "%s is never closed", what)
	}
	r.at += len(body) + len(end)
	return body, nil
}

func (r *reader) add(kind xmlquery.NodeType, data string, at int) (*Node, error) {
	if len(r.nodeSlab) == 0 {
		r.nodeSlab = r.limits.Pool.takeNodes(max(r.nodesLeft, 8, r.at/256))
		r.nodesLeft -= len(r.nodeSlab)
		if err := r.limits.Meter.Spend(len(r.nodeSlab) * nodeSize); err != nil {
			return nil, err
		}
	}
	n := &r.nodeSlab[0]
	r.nodeSlab = r.nodeSlab[1:]
	n.Type = kind
	n.Data = data
	n.LineNumber = at << plainBits
	n.ProcInst = r.stamp
	appendChild(r.open, n)
	return n, nil
}

func (r *reader) document() (*Node, error) {
	if err := r.checkCharacters(); err != nil {
		return nil, err
	}
	r.open = &Node{Type: xmlquery.DocumentNode, Data: r.text, LineNumber: -1 << plainBits, ProcInst: r.stamp}
	r.nodesLeft = strings.Count(r.text, "<")
	// Strictly nothing may precede the declaration, but PHP servers often send a blank line.
	r.skipSpace()
	if strings.HasPrefix(r.rest(), "<?xml") && NameLength(r.rest()[2:]) == len("xml") {
		if _, err := r.until("?>", "the XML declaration"); err != nil {
			return nil, err
		}
	}
	var root *Node
	for r.skipSpace(); r.at < len(r.text); r.skipSpace() {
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
	}
	if root == nil {
		return nil, r.fail(r.at, "no root element")
	}
	return root, nil
}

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

func (r *reader) rootElement() error {
	err := r.startTag()
	for err == nil && r.depth > 0 {
		switch rest := r.rest(); {
		case len(rest) < 2:
			err = r.fail(len(r.text), "the document ends inside <%s>", NameOf(r.open))
		case rest[0] != '<', rest[1] == '!' && strings.HasPrefix(rest, cdataStart):
			err = r.characters()
		case rest[1] == '/':
			err = r.endTag()
		case rest[1] == '!' || rest[1] == '?':
			err = r.markup()
		default:
			err = r.startTag()
		}
	}
	return err
}

// markup reads a comment or a processing instruction.
func (r *reader) markup() error {
	start := r.at
	switch {
	case r.skip("<!--"):
		text, err := r.until("--", "a comment")
		if err != nil {
			return err
		}
		if !r.skip(">") {
			return r.fail(r.at-2, `a comment cannot hold "--"`)
		}
		_, err = r.add(xmlquery.CommentNode, text, start)
		return err
	case r.skip("<?"):
		target := r.rest()[:NameLength(r.rest())]
		r.at += len(target)
		if target == "" || strings.EqualFold(target, "xml") || !r.skipSpace() && !strings.HasPrefix(r.rest(), "?>") {
			return r.fail(start, "malformed processing instruction, or an XML declaration that is not first")
		}
		text, err := r.until("?>", "a processing instruction")
		if err != nil {
			return err
		}
		n, err := r.add(xmlquery.ProcessingInstruction, target, start)
		if err == nil {
			n.ProcInst, r.respelled = &xmlquery.ProcInstData{Target: target, Inst: text}, start
		}
		return err
	}
	return r.fail(start, `"<!" starts neither a comment nor a CDATA section`)
}

// doctype skips a document type declaration. It refuses the parts that would
// change the document, since ignoring them would misread it.
func (r *reader) doctype() error {
	start, inSubset, inAttList := r.at, false, false
	for r.at < len(r.text) {
		var err error
		switch c := r.text[r.at]; {
		case r.skip("<!ENTITY"):
			return r.fail(r.at-len("<!ENTITY"), "a document that declares entities is refused")
		case r.skip("<!--"):
			_, err = r.until("-->", "a comment")
		case r.skip("<!ATTLIST"):
			inAttList = true
		case c == '"' || c == '\'':
			if inAttList {
				return r.fail(r.at, "a document that declares attribute defaults is refused")
			}
			r.at++
			_, err = r.until(string(c), "a quotation")
		case c == '>' && !inSubset:
			r.at++
			return nil
		default:
			inSubset = c == '[' || inSubset && c != ']'
			inAttList = inAttList && c != '>'
			r.at++
		}
		if err != nil {
			return err
		}
	}
	return r.fail(start, "the DOCTYPE is never closed")
}
