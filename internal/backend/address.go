package backend

import (
	"errors"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/request/fault"
)

// Address is a URL with gaps. Values are percent-encoded into the gaps, so they
// can never add a path segment or a query parameter.
type Address struct {
	texts []string // one more than there are gaps
	whole *url.URL // if there are none
	// Origin is nil if a gap lies in the host or port.
	Origin *url.URL
	// EmptySegments lets a gap leave a segment of the path empty. That would turn
	// /users/{id} into the address of all users.
	EmptySegments bool
}

// NewAddress takes the text before, between and after the gaps.
func NewAddress(texts []string) (*Address, error) {
	// A digit is valid wherever a gap can be; two of them show what the gaps change.
	one, err := url.Parse(strings.Join(texts, "1"))
	other, otherErr := url.Parse(strings.Join(texts, "2"))
	if err != nil || otherErr != nil || !IsWeb(one) {
		return nil, errors.New("want a URL that starts with http:// or https://")
	}
	a := &Address{texts: texts}
	if len(texts) == 1 {
		a.whole = one
	}
	if one.Host == other.Host {
		a.Origin = &url.URL{Scheme: one.Scheme, Host: one.Host}
	}
	return a, nil
}

func (a *Address) String() string { return strings.Join(a.texts, "{}") }

// Fill returns the URL with a value in each gap.
func (a *Address) Fill(values []string) (*url.URL, error) {
	if a.whole != nil {
		return new(*a.whole), nil
	}
	text := a.texts[0]
	gaps := make([]int, len(values))
	for i, value := range values {
		gaps[i] = len(text)
		text += strings.ReplaceAll(url.QueryEscape(value), "+", "%20") + a.texts[i+1]
	}
	for _, gap := range gaps {
		if strings.ContainsAny(text[:gap], "?#") {
			break // the rest are past the path
		}
		if err := a.checkSegment(segmentAt(text, gap)); err != nil {
			return nil, err
		}
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, fault.Input("a value does not fit in a backend's URL")
	}
	return u, nil
}

// segmentAt returns the segment of a URL's path that an offset lies in.
func segmentAt(text string, offset int) string {
	segment := text[strings.LastIndexByte(text[:offset], '/')+1:]
	if end := strings.IndexAny(segment, "/?#"); end >= 0 {
		return segment[:end]
	}
	return segment
}

// checkSegment refuses the values that no encoding can keep from changing the path.
func (a *Address) checkSegment(segment string) error {
	if segment == "." || segment == ".." {
		return fault.Input("a value would make a . or .. segment in a backend's URL")
	}
	if segment == "" && !a.EmptySegments {
		return fault.Input("an empty value would leave out a segment of a backend's URL")
	}
	return nil
}

// AddQuery returns u with an encoded query after any that it has.
func AddQuery(u *url.URL, query string) *url.URL {
	if query == "" {
		return u
	}
	extended := *u
	if u.RawQuery != "" {
		extended.RawQuery += "&"
	}
	extended.RawQuery += query
	return &extended
}
