package main

import (
	"github.com/weft/weft/internal/probe"
	"github.com/weft/weft/testenv"
)

func waterfall(spans []testenv.Span) string {
	steps := make([]probe.Step, len(spans))
	for i, span := range spans {
		steps[i] = probe.Step{ID: span.ID, Parent: span.Parent, Name: span.Name, Start: span.Start.Sub(spans[0].Start), Took: span.End.Sub(span.Start), Failed: span.Failed}
	}
	return probe.Waterfall(probe.Arrange(steps), 40)
}
