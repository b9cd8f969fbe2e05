package xmltree

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
)

// maxSlab bounds how many nodes are allocated at once.
const maxSlab = 1024

// reader parses one document. Names and most text are slices of the source.
type reader struct {
	text   string
	at     int
	limits Limits

	open      *Node // the innermost open element, or the document node
	depth     int
	bindings  bindings
	marks     []int  // for each open element, the bindings to go back to
	attrs     []Attr // of the tag being read
	nodeSlab  []Node
	attrSlab  []Attr
	nodesLeft int // an estimate, to size slabs
}

func (r *reader) fail(at int, format string, args ...any) error {
	return &SyntaxError{positionAt(r.text, at), fmt.Sprintf(format, args...)}
}

func (r *reader) rest() string { return r.text[r.at:] }

func (r *reader) skip(prefix string) bool {
	found := strings.HasPrefix(r.rest(), prefix)
	if found {
		r.at += len(prefix)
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
		size := min(max(r.nodesLeft, 8, r.at/256), maxSlab)
		if err := r.limits.Meter.Spend(size * nodeSize); err != nil {
			return nil, err
		}
		r.nodeSlab, r.nodesLeft = make([]Node, size), r.nodesLeft-size
	}
	n := &r.nodeSlab[0]
	r.nodeSlab = r.nodeSlab[1:]
	n.Type, n.Data, n.LineNumber = kind, data, at
	appendChild(r.open, n)
	return n, nil
}

func (r *reader) document() (*Node, error) {
	if err := r.checkCharacters(); err != nil {
		return nil, err
	}
	r.open = &Node{Type: xmlquery.DocumentNode, LineNumber: -1}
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

const cdataStart = "<![CDATA["

// characters reads a run of text and CDATA sections into one node.
func (r *reader) characters() error {
	start := r.at
	var room [1]string
	parts := room[:0]
	for r.at < len(r.text) && (r.text[r.at] != '<' || strings.HasPrefix(r.rest(), cdataStart)) {
		var part string
		var err error
		if r.skip(cdataStart) {
			part, err = r.until("]]>", "a CDATA section")
		} else {
			part, err = r.plainText()
		}
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	text := strings.Join(parts, "")
	if text == "" {
		return nil
	}
	_, err := r.add(xmlquery.TextNode, text, start)
	return err
}

func (r *reader) plainText() (string, error) {
	start := r.at
	raw := r.rest()
	if end := strings.IndexByte(raw, '<'); end >= 0 {
		raw = raw[:end]
	}
	r.at += len(raw)
	if at := strings.Index(raw, "]]>"); at >= 0 {
		return "", r.fail(start+at, `"]]>" outside a CDATA section`)
	}
	return r.unescape(raw, start)
}

func (r *reader) unescape(raw string, start int) (string, error) {
	if strings.IndexByte(raw, '&') < 0 {
		return raw, nil
	}
	var text strings.Builder
	text.Grow(len(raw))
	for rest := raw; ; {
		before, after, found := strings.Cut(rest, "&")
		text.WriteString(before)
		if !found {
			return text.String(), nil
		}
		name, after, closed := strings.Cut(after, ";")
		c, known := entity(name)
		if at := start + len(raw) - len(rest) + len(before); !closed || !known {
			if closed && IsName(name) {
				return "", r.fail(at, "unknown entity &%.40s; (XML knows only lt, gt, amp, quot and apos)", name)
			}
			return "", r.fail(at, `"&" starts no valid reference: write &amp; for an ampersand`)
		}
		text.WriteRune(c)
		rest = after
	}
}

func entity(name string) (rune, bool) {
	switch name {
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "amp":
		return '&', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, found := strings.CutPrefix(digits, "x"); found {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	return rune(code), numeric && err == nil && isChar(rune(code))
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
			n.ProcInst = &xmlquery.ProcInstData{Target: target, Inst: text}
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
