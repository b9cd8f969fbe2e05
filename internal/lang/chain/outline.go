package chain

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/source/outline"
)

func (b *bound) Outline() *outline.Graph {
	g := outline.New()
	g.Join(outline.Reply, b.chain.steps.draw(g, []int{outline.Request})...)
	return g
}

func (s sequence) draw(g *outline.Graph, after []int) []int {
	for _, step := range s {
		after = step.draw(g, after)
	}
	return after
}

func (c *construct) draw(g *outline.Graph, after []int) (ends []int) {
	switch c.kind {
	case parallel:
		for _, step := range c.steps {
			ends = append(ends, step.draw(g, after)...)
		}
		return ends
	case looping:
		loop := g.Add(outline.Step{Name: fmt.Sprint(c.rounds, " times")}, after...)
		return c.steps.draw(g, []int{loop})
	case conditional:
		test := []int{g.Add(outline.Step{Name: "if " + c.conditionText}, after...)}
		return slices.Concat(c.steps.draw(g, test), test)
	}
	return c.steps.draw(g, after)
}

func (h *handler) draw(g *outline.Graph, after []int) []int {
	step := outline.Step{Name: h.name, Span: "handler " + h.name, Calls: []string{h.service}}
	switch {
	case h.url != nil:
		step.Calls[0] = outline.Of(h.url)
	case h.subject != "":
		step.Calls[0] = "nats:" + h.subject
	case h.schemaPath != "":
		step.Calls[0] = "schema:" + h.schemaPath
	case h.stylesheetPath != "":
		step.Calls[0] = "xslt:" + h.stylesheetPath
	}
	if h.oneway {
		step.Name += " (one-way)"
	}
	return []int{g.Add(step, after...)}
}
