// Package output writes the result of a transformation, as xsl:output says.
//
// [Format.Write] gives text, and [Format.Encode] its bytes. xml.go and html.go have the two
// methods that write markup. Where XSLT leaves a choice, such as where to break a line, they make
// the one that xsltproc makes.
package output

import (
	"cmp"
	"maps"
	"mime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Method is one of the three. It is empty until a stylesheet or [Format.For] chooses.
type Method string

// The methods.
const (
	XML  Method = "xml"
	HTML Method = "html"
	Text Method = "text"
)

// Switch is empty where a stylesheet says nothing.
type Switch string

// What it may say.
const (
	Yes Switch = "yes"
	No  Switch = "no"
)

// Format is all the xsl:output elements of a stylesheet.
type Format struct {
	Method                       Method
	Version, MediaType           string
	DoctypePublic, DoctypeSystem string
	OmitsDeclaration             bool
	Standalone, Indent           Switch
	// CDATA lists the elements whose text is written so, without their prefixes.
	CDATA []xmltree.Name

	label   string
	charset encoding.Encoding // nil for UTF-8
}

// SetEncoding fails for a charset that is not known.
func (f *Format) SetEncoding(label string) (err error) {
	f.label = label
	f.charset, err = charsets.ForWriting(cmp.Or(label, "UTF-8"))
	if f.charset == unicode.UTF8 {
		f.charset = nil
	}
	return err
}

func (f Format) charsetName() string { return cmp.Or(f.label, "UTF-8") }

// For settles the method, which by default is html if the result starts with such an element.
func (f Format) For(result xmltree.Fragment) Format {
	if f.Method != "" {
		return f
	}
	f.Method = XML
	for n := range result.Top() {
		if xmltree.IsElement(n) && isHTML(n, "html") {
			f.Method = HTML
		}
		if xmltree.IsElement(n) || xmltree.IsText(n) && xmltree.TrimSpace(n.Data) != "" {
			break
		}
	}
	return f
}

// Write returns the result as text, of which the charset has every character.
func (f Format) Write(result xmltree.Fragment, meter xmltree.Meter) (string, error) {
	if err := result.Pin(); err != nil {
		return "", err
	}
	defer result.Unpin()
	nodes, err := result.Nodes(meter)
	if err != nil || len(nodes) == 0 {
		return "", err
	}
	w := f.newWriter(meter)
	switch f.Method {
	case Text:
		w.plain(nodes)
	case HTML:
		w.htmlDocument(nodes)
	default:
		w.xmlDocument(nodes)
	}
	w.charge()
	return w.out.String(), w.err
}

// Encode takes what Write has given.
func (f Format) Encode(text string) ([]byte, error) {
	if f.charset == nil {
		return []byte(text), nil
	}
	return f.charset.NewEncoder().Bytes([]byte(text))
}

const notePrefix = "output "

// Note marks the text that Write has given, so that it can be sent as what it is.
func (f Format) Note() xmltree.Notes {
	byDefault := "text/plain"
	if f.Method == HTML {
		byDefault = "text/html"
	}
	mediaType, params, _ := mime.ParseMediaType(cmp.Or(f.MediaType, byDefault)) // it was checked at load
	params["charset"] = f.charsetName()
	return xmltree.Notes{}.OfContent(notePrefix + mime.FormatMediaType(mediaType, params))
}

// Noted returns the Content-Type and the bytes of contents that are just such a text. For any
// others, the type is empty. A wanted type, unless it is empty, replaces the stylesheet's.
func Noted(contents xmltree.Fragment, wanted string) (contentType string, body []byte, err error) {
	for note := range contents.Notes().All() {
		if noted, is := strings.CutPrefix(note, notePrefix); is {
			contentType = noted
		}
	}
	if contentType == "" || contents.First() != nil {
		return "", nil, nil
	}
	var text strings.Builder
	for n := range contents.Top() {
		text.WriteString(n.Data)
	}
	mediaType, params, _ := mime.ParseMediaType(contentType)
	if wantedType, wantedParams, err := mime.ParseMediaType(wanted); err == nil {
		mediaType = wantedType
		maps.Copy(params, wantedParams)
	}
	var f Format
	if err := f.SetEncoding(params["charset"]); err != nil {
		return "", nil, err
	}
	w := f.newWriter(xmltree.Unmetered)
	w.check(text.String(), "the method text")
	if w.err != nil {
		return "", nil, w.err
	}
	body, err = f.Encode(text.String())
	return mime.FormatMediaType(mediaType, params), body, err
}
