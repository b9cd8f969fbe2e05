package xslt

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xslt/output"
)

// Result is what a transformation has made.
type Result struct {
	tree   xmltree.Fragment
	format output.Format // with its method settled
	hasRaw bool
}

// Bytes returns the result as xsl:output says.
func (r Result) Bytes(meter xmltree.Meter) ([]byte, error) {
	text, err := r.format.Write(r.tree, meter)
	if err != nil {
		return nil, err
	}
	return r.format.Encode(text)
}

// Contents returns the result's nodes, or with the methods text and html, one text that is
// marked with its media type.
func (r Result) Contents(limits xmltree.Limits) (xmltree.Fragment, error) {
	if r.format.Method == output.XML {
		return r.Nodes(limits)
	}
	format := r.format
	if format.Method == output.Text {
		format = output.Format{Method: output.Text} // its encoding matters only if it is sent as it is
	}
	text, err := format.Write(r.tree, limits.Meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	b := xmltree.NewBuilder(xmltree.Unmetered) // the text is paid for
	b.Note(r.format.Note())
	b.Text(text)
	return b.Fragment()
}

// Nodes returns what a parser would make of the result. That is its own tree, unless the
// stylesheet has written markup as text.
func (r Result) Nodes(limits xmltree.Limits) (xmltree.Fragment, error) {
	isText := r.format.Method == output.Text
	if !r.hasRaw && !isText {
		return r.tree, nil
	}
	plain := output.Format{Method: output.XML, OmitsDeclaration: true, Indent: output.No}
	if isText {
		plain.Method = output.Text
	}
	text, err := plain.Write(r.tree, limits.Meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	text = text[len(prolog.FindString(text)):]
	document, err := xmltree.ParseString("<result>"+text+"</result>", limits)
	if syntax, is := errors.AsType[*xmltree.SyntaxError](err); is {
		return xmltree.Fragment{}, fmt.Errorf("what the stylesheet has written without escapes is not XML: %s", syntax.Message)
	}
	if err != nil {
		return xmltree.Fragment{}, err
	}
	return xmltree.Inside(document.Root), nil
}

// prolog matches what a stylesheet may write before its root, which cannot stand in an element.
var prolog = regexp.MustCompile(`^(\s*<\?xml\s[^>]*>)?(\s*<!DOCTYPE[^>\[]*>)?`)
