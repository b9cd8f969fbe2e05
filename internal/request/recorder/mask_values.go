package recorder

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// These mask the values of a document one by one. A secret such as 100 or "item" would
// otherwise take a number out of JSON, or the name out of an element.

// MaskValue is Mask for the value of a field or a column.
func (r *Recorder) MaskValue(name, value string) string {
	if IsSensitive(name) && value != "" {
		return secrets.Masked
	}
	return r.Mask(value)
}

// shortestSecretName is the length from which a name may be data, as where a token is a key.
const shortestSecretName = 16

func (r *Recorder) maskName(name string) string {
	if len(name) < shortestSecretName {
		return name
	}
	return r.secrets.Mask(name)
}

// jsonValue matches a string, with the colon that makes it a key, or a number.
var jsonValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|-?\d[\d.eE+-]*`)

// MaskJSON keeps valid JSON valid, and its layout too. A number that is a secret becomes a string.
func (r *Recorder) MaskJSON(text string) string {
	var out strings.Builder
	copied := 0
	key := ""
	for _, span := range jsonValue.FindAllStringIndex(text, -1) {
		between := text[copied:span[0]]
		out.WriteString(between)
		if strings.ContainsAny(between, "{}") {
			key = ""
		}
		written, isKey := strings.CutSuffix(text[span[0]:span[1]], ":")
		value := written
		_ = json.Unmarshal([]byte(written), &value) // which leaves a number as it is
		var masked string
		switch {
		case isKey:
			key = value
			masked = r.maskName(value)
		case written[0] == '"':
			masked = r.MaskValue(key, value)
		default:
			masked = r.secrets.Mask(value)
		}
		if masked != value {
			written = string(gjson.AppendJSONString(nil, masked))
		}
		out.WriteString(written)
		if isKey {
			out.WriteByte(':')
		}
		copied = span[1]
	}
	return out.String() + text[copied:]
}

// MaskXML takes a document or any list of nodes that Weft has written.
func (r *Recorder) MaskXML(text string) string {
	masked := r.Mask(text)
	if masked == text {
		return text
	}
	nodes, isDeclared := strings.CutPrefix(text, xmltree.Declaration)
	// It is read again, since a secret may have been put together from several nodes.
	document, err := xmltree.ParseString("<nodes>"+nodes+"</nodes>", xmltree.Limits{})
	if err != nil {
		return masked
	}
	tree, err := document.Fragment().Detached(xmltree.Unmetered)
	if err != nil {
		return masked
	}
	r.maskNode(tree)
	masked = maskSensitive(xmltree.Inside(tree.FirstChild).String())
	if isDeclared {
		return xmltree.Declaration + masked
	}
	return masked
}

func (r *Recorder) maskNode(n *xmltree.Node) {
	if xmltree.IsElement(n) {
		n.Data = r.maskName(n.Data)
	} else {
		n.Data = r.Mask(n.Data)
	}
	for i, attribute := range n.Attr {
		if _, isDeclaration := xmltree.Declares(attribute); !isDeclaration {
			xmltree.SetValue(n, i, r.Mask(attribute.Value))
		}
	}
	for child := range xmltree.Children(n) {
		r.maskNode(child)
	}
}
