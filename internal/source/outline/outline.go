// Package outline is the picture of a service: its steps, what each calls, and their order.
package outline

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Graph starts with the request and the reply.
type Graph struct {
	Steps []Step `json:"steps"`
	Edges []Edge `json:"edges"`
}

// The steps that every graph has.
const (
	Request = iota
	Reply
)

// Step is a task, a handler or the like.
type Step struct {
	Name string `json:"name"`
	// Span, unless empty, is the name of its span.
	Span  string   `json:"span,omitempty"`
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
func New() *Graph { return &Graph{Steps: []Step{{Name: "request"}, {Name: "reply"}}, Edges: []Edge{}} }

// Single returns the graph of a service that has one step.
func Single(name string, calls ...string) *Graph {
	g := New()
	g.Join(Reply, g.Add(Step{name, name, calls}, Request))
	return g
}

// Add returns the index of a new step, which comes after the others.
func (g *Graph) Add(step Step, after ...int) int {
	g.Steps = append(g.Steps, step)
	g.Join(len(g.Steps)-1, after...)
	return len(g.Steps) - 1
}

// Join puts a step after others.
func (g *Graph) Join(step int, after ...int) {
	for _, from := range after {
		g.Edges = append(g.Edges, Edge{from, step})
	}
}

var userOrQuery = regexp.MustCompile(`^[^/]*//([^/@]*@)?|[?#].*`)

// Address leaves out of a URL the parts that usually hold secrets.
func Address(written string) string { return userOrQuery.ReplaceAllString(written, "") }

// Of is Address for a parsed URL.
func Of(u *url.URL) string { return u.Host + u.Path }

// Mermaid draws calls as rounded nodes on dotted lines.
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

var markup = regexp.MustCompile("[\"#&<>`%\\\\[:cntrl:]]")

func label(text string) string {
	return `"` + markup.ReplaceAllStringFunc(text, func(sign string) string { return fmt.Sprintf("#%d;", sign[0]) }) + `"`
}
