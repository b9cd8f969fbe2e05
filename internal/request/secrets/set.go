// Package secrets keeps a request's secret values out of faults, and so out of logs,
// spans and replies. It is needed because backends often quote what they were sent.
//
// Whoever handles a secret adds it to the request's [Set]. [Set.Redact] then masks a
// fault, and [Set.Mask] any other text. Both look for each secret in every spelling
// that it may have been sent in; masker.go has that search, and layers.go finds one
// that has been escaped again since.
package secrets

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Masked stands in the place of a secret.
const Masked = "[redacted]"

const (
	// maxFaultText is where the texts of a fault are cut.
	maxFaultText = 8 << 10
	// shortestInData is the length from which a secret is looked for in data. A shorter
	// one is bound to turn up there by chance.
	shortestInData = 3
)

// Set is the secrets of one request. It is safe for concurrent use. A nil Set has none,
// and cannot be added to.
type Set struct {
	mu     sync.Mutex
	values map[string]bool
	// masker is made from the values when it is first needed, which in most requests is never.
	masker *masker
}

// Add keeps values secret from now on. It ignores empty ones.
func (s *Set) Add(values ...string) {
	if len(values) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value == "" || s.values[value] {
			continue
		}
		if s.values == nil {
			s.values = map[string]bool{}
		}
		s.values[value] = true
		s.masker = nil
	}
}

func (s *Set) currentMasker() *masker {
	if s == nil {
		return new(masker)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.masker == nil {
		s.masker = newMasker(s.values)
	}
	return s.masker
}

// AreIn reports whether text holds a secret. One of three bytes counts only as the whole
// text, and a shorter one never.
func (s *Set) AreIn(text string) bool {
	m := s.currentMasker()
	if m.isEmpty() {
		return false
	}
	shortest := shortestInData
	if len(text) > shortestInData {
		shortest++
	}
	for at := range len(text) {
		if m.secretAt(text, at) >= shortest {
			return true
		}
	}
	return false
}

// Mask replaces the secrets in data, such as a whole message.
func (s *Set) Mask(text string) string {
	m := s.currentMasker()
	if m.isEmpty() {
		return text
	}
	return m.mask(text, len(text), shortestInData)
}

// Redact returns err as a new fault with the secrets masked in every part.
func (s *Set) Redact(err error) *service.Fault {
	m := s.currentMasker()
	redact := func(text string) string { return m.mask(text, maxFaultText, 1) }

	f := fault.From(err)
	f.Code = redact(f.Code)
	f.Message = redact(f.Message)
	if f.Cause != nil {
		f.Cause = &redactedError{text: redact(f.Cause.Error()), cause: f.Cause}
	}
	f.Detail = s.MaskContents(f.Detail)
	f.Header = s.MaskContents(f.Header)
	if f.HTTPHeader != nil {
		f.HTTPHeader = new(s.MaskHeader(*f.HTTPHeader))
	}
	return f
}

// MaskContents returns a copy, which also lets a fault outlive the trees of its request.
func (s *Set) MaskContents(contents service.Contents) service.Contents {
	nodes := xmltree.Fragment(contents)
	if nodes.IsEmpty() {
		return service.Contents{}
	}
	document, err := nodes.Detached(xmltree.Unmetered)
	if err != nil {
		return service.Contents{} // what cannot be read cannot be shown safely
	}
	s.maskNode(document)
	return service.Contents(xmltree.Inside(document))
}

func (s *Set) maskNode(n *xmltree.Node) {
	if !xmltree.IsElement(n) {
		n.Data = s.Mask(n.Data)
	}
	for i, attribute := range n.Attr {
		if _, isDeclaration := xmltree.Declares(attribute); !isDeclaration {
			xmltree.SetValue(n, i, s.Mask(attribute.Value))
		}
	}
	for child := range xmltree.Children(n) {
		s.maskNode(child)
	}
}

// MaskHeader returns a copy.
func (s *Set) MaskHeader(header http.Header) http.Header {
	masked := header.Clone()
	for _, values := range masked {
		for i, value := range values {
			values[i] = s.Mask(value)
		}
	}
	return masked
}

// redactedError has a masked text, and still answers errors.Is for the error that it hides.
type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }

var secretName = regexp.MustCompile(`(?i)passw|pwd|secret|token|apikey|api_key|licen[sc]ekey`)

// IsNamedLikeOne guesses from a name whether its value is a secret, for a schema, which cannot say.
func IsNamedLikeOne(name string) bool { return secretName.MatchString(name) }

var credentialName = regexp.MustCompile(`(?i)auth|cookie|token|secret|passw|pwd|key|sess|signature|credential|ticket|jwt`)

// IsNamedLikeCredential is a wider guess, for a header, where credentials are more likely than data.
func IsNamedLikeCredential(name string) bool { return credentialName.MatchString(name) }

// AddNamedIn keeps secret the texts in a header block whose elements are named like credentials.
func (s *Set) AddNamedIn(n *xmltree.Node) {
	if text, isLeaf := xmltree.LeafText(n); isLeaf && IsNamedLikeCredential(n.Data) {
		s.Add(text)
	}
	for child := range xmltree.Elements(n) {
		s.AddNamedIn(child)
	}
}
