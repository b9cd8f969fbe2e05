package httpapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Resource binds a service to one method and one pattern of paths.
type Resource struct {
	Method, Service string
	segments        []segment
}

// segment is a part of a pattern: the name of an input, or else a literal text.
type segment struct {
	text    string
	isInput bool
}

// resourceMethods leaves out HEAD, which comes with GET.
var resourceMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// NewResource reads a pattern such as /customers/:id.
func NewResource(method, pattern, service string) (Resource, error) {
	r := Resource{Method: strings.ToUpper(method), Service: service}
	if !slices.Contains(resourceMethods, r.Method) {
		return r, fmt.Errorf("the method must be one of %s", strings.Join(resourceMethods, ", "))
	}
	if !strings.HasPrefix(pattern, "/") || strings.ContainsAny(pattern, "*?#{}") {
		return r, errors.New("want a path such as /customers/:id, with no wildcard, query or placeholder")
	}
	for text := range strings.SplitSeq(pattern[1:], "/") {
		name, isInput := strings.CutPrefix(text, ":")
		if isInput && (!xmltree.IsName(name) || slices.Contains(r.Inputs(), name)) {
			return r, fmt.Errorf("%s is not the name of an input, or comes twice", text)
		}
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		r.segments = append(r.segments, segment{text: name, isInput: isInput})
	}
	return r, nil
}

// Inputs returns the names of those that the path gives.
func (r Resource) Inputs() (names []string) {
	for _, s := range r.segments {
		if s.isInput {
			names = append(names, s.text)
		}
	}
	return names
}

// HasPathsOf reports whether two patterns match the same paths, whatever their inputs are called.
func (r Resource) HasPathsOf(other Resource) bool {
	return slices.EqualFunc(r.segments, other.segments, func(a, b segment) bool {
		return a == b || a.isInput && b.isInput
	})
}

// template returns the pattern as OpenAPI writes it.
func (r Resource) template() string {
	var path strings.Builder
	for _, s := range r.segments {
		if s.isInput {
			path.WriteString("/{" + s.text + "}")
		} else {
			path.WriteString("/" + url.PathEscape(s.text))
		}
	}
	return path.String()
}

func (r Resource) matches(path []string) bool {
	return slices.EqualFunc(r.segments, path, func(s segment, text string) bool {
		return s.isInput && isValue(text) || !s.isInput && s.text == text
	})
}

// isValue refuses what Caddy's matchers would have read as a step to another path.
func isValue(text string) bool {
	isStep := func(part string) bool { return part == "." || part == ".." }
	return text != "" && !slices.ContainsFunc(strings.Split(text, "/"), isStep)
}

// isCloserThan reports whether r is the first to have a literal where the other has an input.
func (r Resource) isCloserThan(other Resource) bool {
	for i, s := range r.segments {
		if s.isInput != other.segments[i].isInput {
			return !s.isInput
		}
	}
	return false
}

// match is what a request's path has found among a route's resources.
type match struct {
	path []string
	// resources are all those whose patterns match.
	resources []Resource
}

func matchPath(resources []Resource, u *url.URL) (m match) {
	// Split before decoding, so that an id may hold a slash.
	for escaped := range strings.SplitSeq(strings.TrimPrefix(u.EscapedPath(), "/"), "/") {
		text, _ := url.PathUnescape(escaped) // EscapedPath is valid
		m.path = append(m.path, text)
	}
	for _, r := range resources {
		if r.matches(m.path) {
			m.resources = append(m.resources, r)
		}
	}
	return m
}

// resourceFor returns the closest that has a method, or nil.
func (m match) resourceFor(method string) (closest *Resource) {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for i, r := range m.resources {
		if r.Method == method && (closest == nil || r.isCloserThan(*closest)) {
			closest = &m.resources[i]
		}
	}
	return closest
}

// withPathInputs returns a route's params, with the inputs that the path gives beside them.
func (m match) withPathInputs(r *Resource, params map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, params)
	for i, s := range r.segments {
		if s.isInput {
			all[s.text] = m.path[i]
		}
	}
	return all
}

// chooseResource narrows the exchange to the service that the path has for a method.
func (x *exchange) chooseResource(method string) error {
	if len(x.match.resources) == 0 {
		return fault.New(http.StatusNotFound, "there is nothing at this path")
	}
	if r := x.match.resourceFor(method); r != nil && x.mayRun(method, x.operations.Named(r.Service)) {
		x.operations = gateway.Only(x.operations.Named(r.Service))
		return nil
	}
	return wrongMethod(func(method string) bool {
		r := x.match.resourceFor(method)
		return r != nil && x.mayRun(method, x.operations.Named(r.Service))
	})
}
