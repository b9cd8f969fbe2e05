package wsipl

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/xmltree"
)

// describeCall notes a call for the outline of the task or handler being compiled.
func (c *compiler) describeCall(n *xmltree.Node, style string) {
	text := outline.Address(optional(n, "url").Text)
	switch style {
	case "service":
		text = optional(n, "service").Text
	case "HTTP":
		text = strings.ToUpper(cmp.Or(optional(n, "method").Text, http.MethodGet)) + " " + text
	case "RPC":
		text = optional(n, "operation").Text + " at " + text
	}
	c.noteCall(text)
}

func (c *compiler) noteCall(text string) {
	if c.inCompensation {
		text = "to compensate: " + text
	}
	if !slices.Contains(c.calls, text) {
		c.calls = append(c.calls, text)
	}
}

// Outline draws the script for its author: a step for each task, after the tasks that it includes.
func (b *bound) Outline() *outline.Graph {
	g := outline.New()
	stepOf := map[*task]int{}
	for _, t := range b.script.tasks {
		step := outline.Step{Name: t.name, Span: t.spanName, Calls: slices.Clone(t.calls)}
		if t.handler != nil {
			for _, call := range t.handler.calls {
				step.Calls = append(step.Calls, "on failure: "+call)
			}
		}
		stepOf[t] = g.Add(step)
	}
	for _, t := range b.script.tasks {
		if len(t.includes) == 0 {
			g.Join(stepOf[t], outline.Request)
		}
		for _, included := range t.includes {
			g.Join(stepOf[t], stepOf[included])
		}
	}
	g.Join(outline.Reply, stepOf[b.script.response])
	return g
}
