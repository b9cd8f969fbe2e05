// Package outline is the picture of a service: its steps, what each calls, and their order.
//
// A service that is [Outlined] draws itself: it starts from [New], adds a step for each of
// its parts with [Graph.Add], and joins the last of them to [Reply]. The console shows the
// graph from its JSON, and [Graph.Mermaid] writes it as text.
package outline

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Graph is the outline of one service. Its first two steps are the request and the reply.
type Graph struct {
	Steps []Step `json:"steps"`
	Edges []Edge `json:"edges"`
}

// The indexes of the steps that every graph has.
const (
	Request = iota
	Reply
)

// Step is a task, a handler or the like.
type Step struct {
	Name string `json:"name"`
	// Span, unless empty, is the name of its span.
	Span string `json:"span,omitempty"`
	// Calls are the services and addresses that it calls.
	Calls []string `json:"calls,omitempty"`
}

// Edge says that one step, by its index, comes before another.
type Edge struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Outlined is a service that can draw itself.
type Outlined interface{ Outline() *Graph }

// New returns a graph with nothing between its request and its reply.
func New() *Graph {
	return &Graph{
		Steps: []Step{{Name: "request"}, {Name: "reply"}},
		Edges: []Edge{}, // so that JSON has a list, and not null
	}
}

// Single returns the graph of a service that has one step.
func Single(name string, calls ...string) *Graph {
	g := New()
	step := g.Add(Step{Name: name, Span: name, Calls: calls}, Request)
	g.Join(Reply, step)
	return g
}

// Add adds a step that comes after the given ones, and returns its index.
func (g *Graph) Add(step Step, after ...int) int {
	index := len(g.Steps)
	g.Steps = append(g.Steps, step)
	g.Join(index, after...)
	return index
}

// Join puts a step after others.
func (g *Graph) Join(step int, after ...int) {
	for _, from := range after {
		g.Edges = append(g.Edges, Edge{From: from, To: step})
	}
}

// userOrQuery matches a URL's scheme and user, and its query or fragment. A URL
// as it is written may hold placeholders, so it cannot be left to package url.
var userOrQuery = regexp.MustCompile(`^[^/]*//([^/@]*@)?|[?#].*`)

// Address leaves out of a URL the parts that usually hold secrets.
func Address(written string) string { return userOrQuery.ReplaceAllString(written, "") }

// Of is Address for a parsed URL.
func Of(u *url.URL) string { return u.Host + u.Path }

// Mermaid returns the graph as a Mermaid flowchart. Calls are rounded nodes on dotted lines.
func (g *Graph) Mermaid() string {
	var (
		out   strings.Builder
		calls []string
	)
	out.WriteString("flowchart LR\n")
	for i, step := range g.Steps {
		if i == Request || i == Reply {
			fmt.Fprintf(&out, "  s%d((%s))\n", i, label(step.Name))
		} else {
			fmt.Fprintf(&out, "  s%d[%s]\n", i, label(step.Name))
		}
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  s%d --> s%d\n", edge.From, edge.To)
	}
	for i, step := range g.Steps {
		for _, call := range step.Calls {
			if !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
			fmt.Fprintf(&out, "  s%d -.-> c%d([%s])\n", i, slices.Index(calls, call), label(call))
		}
	}
	return out.String()
}

// markup matches the characters that mean something to Mermaid inside quotes.
var markup = regexp.MustCompile("[\"#&<>`%\\\\[:cntrl:]]")

// label returns text in quotes, with its markup as character codes.
func label(text string) string {
	escaped := markup.ReplaceAllStringFunc(text, func(sign string) string {
		return fmt.Sprintf("#%d;", sign[0])
	})
	return `"` + escaped + `"`
}
