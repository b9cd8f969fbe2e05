package soap

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Fault is what a backend said went wrong.
type Fault struct {
	// Code is without prefixes, and has any subcodes after dots.
	Code string
	Text string

	detail   *xmltree.Node // may be nil
	declared bool          // by the operation, as one of its answers
}

// Fault returns the Fault directly under Body, if there is one. Its parts are
// found by local name in the shape of either version, as real servers mix them.
func (e *Envelope) Fault() (Fault, bool) {
	for n := range xmltree.Elements(e.Body) {
		if space := Version(n.NamespaceURI); n.Data == "Fault" && (space == V11 || space == V12 || codeOf(n) != "" || reasonOf(n) != "") {
			return Fault{Code: codeOf(n), Text: reasonOf(n), detail: childNamed(n, "detail")}, true
		}
	}
	return Fault{}, false
}

func childNamed(parent *xmltree.Node, names ...string) *xmltree.Node {
	for n := range xmltree.Elements(parent) {
		for _, name := range names {
			if strings.EqualFold(n.Data, name) {
				return n
			}
		}
	}
	return nil
}

func codeOf(fault *xmltree.Node) string {
	var codes []string
	for code := childNamed(fault, "faultcode", "Code"); code != nil; code = childNamed(code, "Subcode") {
		name := xmltree.TrimSpace(xmltree.Text(cmp.Or(childNamed(code, "Value"), code)))
		codes = append(codes, name[strings.LastIndexByte(name, ':')+1:])
	}
	return strings.Join(codes, ".")
}

// reasonOf prefers English, as the rest of a fault is in English.
func reasonOf(fault *xmltree.Node) string {
	reason := childNamed(fault, "faultstring", "Reason")
	if reason == nil {
		return ""
	}
	best := cmp.Or(childNamed(reason, "Text"), reason)
	for text := range xmltree.Elements(reason) {
		if language, _ := xmltree.Attribute(text, xmltree.NamespaceXML, "lang"); strings.HasPrefix(language, "en") {
			best = text
			break
		}
	}
	return xmltree.TrimSpace(xmltree.Text(best))
}

// explained adds the detail to the text, if it is one that the operation declares.
// Any other may hold a stack trace.
func (f Fault) explained(declared []string) Fault {
	if f.detail == nil {
		return f
	}
	for n := range xmltree.Elements(f.detail) {
		if slices.Contains(declared, n.Data) {
			parts := []string{n.Data}
			describe(n, &parts)
			f.Text, f.declared = f.Summary()+" ("+strings.Join(parts, "; ")+")", true
			break
		}
	}
	return f
}

func describe(n *xmltree.Node, parts *[]string) {
	if xmltree.FirstElement(n) != nil {
		for child := range xmltree.Elements(n) {
			describe(child, parts)
		}
	} else if text := withoutStackTrace(xmltree.Text(n)); xmltree.TrimSpace(text) != "" && !strings.Contains(strings.ToLower(n.Data), "stack") {
		*parts = append(*parts, n.Data+": "+xmltree.TrimSpace(text))
	}
}

// blamesSender reports whether sending the same message again would be useless.
func (f Fault) blamesSender() bool {
	class, _, _ := strings.Cut(f.Code, ".")
	return class != "" && class != "Server" && class != "Receiver"
}

// stackTrace matches where Java, .NET, PHP and Python start theirs.
var stackTrace = regexp.MustCompile(`\s+at [\w$<>` + "`" + `]+(\.[\w$<>` + "`" + `]+)+\(|\s*Stack trace:|\s*Traceback \(most recent`)

// Summary returns the text without the stack trace that many servers append.
func (f Fault) Summary() string {
	return cmp.Or(withoutStackTrace(f.Text), "the backend sent a SOAP fault with no text")
}

func withoutStackTrace(text string) string {
	if at := stackTrace.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// FaultBody returns a Fault element for f, and the HTTP status to send it with.
func FaultBody(v Version, f *service.Fault, detail xmltree.Fragment) (xmltree.Fragment, int) {
	bySender := f.Status < http.StatusInternalServerError
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(v.Name("Fault"))
	status := http.StatusInternalServerError
	if v == V11 {
		code := "soap:Server"
		if bySender {
			code = "soap:Client"
		}
		b.Leaf("faultcode", code)
		b.Leaf("faultstring", f.Message)
		b.Start(xmltree.Name{Local: "detail"})
	} else {
		code := "soap:Receiver"
		if bySender {
			code, status = "soap:Sender", http.StatusBadRequest
		}
		b.Start(v.Name("Code"))
		b.Start(v.Name("Value"))
		b.Text(code)
		b.End()
		b.End()
		b.Start(v.Name("Reason"))
		b.Start(v.Name("Text"))
		b.Attr(xmltree.Name{Prefix: "xml", Local: "lang", Namespace: xmltree.NamespaceXML}, "en")
		b.Text(f.Message)
		b.End()
		b.End()
		b.Start(v.Name("Detail"))
	}
	b.Append(detail)
	b.End()
	b.End()
	body, _ := b.Fragment() // only a meter can refuse
	return body, status
}
