package soap

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Fault is what a backend said went wrong.
type Fault struct {
	// Code is without prefixes, and has any subcodes after dots.
	Code string
	Text string

	// Either of these two may be nil.
	code, detail *xmltree.Node
	declared     *DeclaredFault // nil unless the operation has it as one of its answers
}

// fault returns the Fault directly under Body, if there is one. Its parts are
// found by local name in the shape of either version, as real servers mix them.
func (e *Envelope) fault() (Fault, bool) {
	for n := range xmltree.Elements(e.Body) {
		if n.Data != "Fault" {
			continue
		}
		f := Fault{Code: codeOf(n), Text: reasonOf(n), code: childNamed(n, "faultcode", "Code"), detail: childNamed(n, "detail")}
		// In another namespace it may be a reply that happens to be called Fault.
		if envelope.IsNamespace(n.NamespaceURI) || f.Code != "" || f.Text != "" {
			return f, true
		}
	}
	return Fault{}, false
}

// Detail returns what is inside the fault's.
func (f Fault) Detail() xmltree.Fragment { return xmltree.Inside(f.detail) }

// DetailIn is Detail for the contents of a Body that hold a Fault, and are all built.
func DetailIn(body xmltree.Fragment) xmltree.Fragment {
	first := body.First()
	if first == nil {
		return xmltree.Fragment{}
	}
	return xmltree.Inside(childNamed(first, "detail"))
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
func (f Fault) explained(declared []DeclaredFault) Fault {
	if f.detail == nil {
		return f
	}
	for n := range xmltree.Elements(f.detail) {
		i := slices.IndexFunc(declared, func(d DeclaredFault) bool { return slices.Contains(d.Details, n.Data) })
		if i >= 0 {
			parts := appendLeaves([]string{n.Data}, n)
			f.Text = f.summary() + " (" + strings.Join(parts, "; ") + ")"
			f.declared = &declared[i]
			break
		}
	}
	return f
}

// names returns those by which an operator may know the fault, beside its code.
func (f Fault) names() (names []string) {
	if f.declared != nil {
		names = append(names, f.declared.Name)
	}
	if f.detail != nil {
		for n := range xmltree.Elements(f.detail) {
			names = append(names, n.Data)
		}
	}
	return names
}

// appendLeaves adds "name: text" for each leaf of a detail that is not a stack trace.
func appendLeaves(parts []string, n *xmltree.Node) []string {
	if xmltree.FirstElement(n) != nil {
		for child := range xmltree.Elements(n) {
			parts = appendLeaves(parts, child)
		}
		return parts
	}
	text := xmltree.TrimSpace(withoutStackTrace(xmltree.Text(n)))
	if text == "" || strings.Contains(strings.ToLower(n.Data), "stack") {
		return parts
	}
	return append(parts, n.Data+": "+text)
}

// blamesSender reports whether sending the same message again would be useless.
func (f Fault) blamesSender() bool {
	class, _, _ := strings.Cut(f.Code, ".")
	return class != "" && class != "Server" && class != "Receiver"
}

// stackTrace matches where Java, .NET, PHP and Python start theirs.
var stackTrace = regexp.MustCompile(`\s+at [\w$<>` + "`" + `]+(\.[\w$<>` + "`" + `]+)+\(|\s*Stack trace:|\s*Traceback \(most recent`)

// summary returns the text without the stack trace that many servers append.
func (f Fault) summary() string {
	return cmp.Or(withoutStackTrace(f.Text), "the backend sent a SOAP fault with no text")
}

func withoutStackTrace(text string) string {
	if at := stackTrace.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// StatusOfFault returns the HTTP status for a body that is a Fault, and zero for any other.
func StatusOfFault(body xmltree.Fragment, meter xmltree.Meter) (int, error) {
	for n := range body.Top() {
		if !xmltree.IsElement(n) {
			continue
		}
		if n.Data != "Fault" || !envelope.IsNamespace(n.NamespaceURI) {
			break
		}
		nodes, err := body.Nodes(meter)
		if err != nil {
			return 0, err
		}
		// Top has not built what is inside n, so the code is read from the same element in nodes.
		built := nodes[slices.IndexFunc(nodes, xmltree.IsElement)]
		class, _, _ := strings.Cut(codeOf(built), ".")
		if Version(n.NamespaceURI) == V12 && class == "Sender" {
			return http.StatusBadRequest, nil
		}
		return http.StatusInternalServerError, nil
	}
	return 0, nil
}
