package main

import (
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/testenv"
)

func waterfall(spans []testenv.Span) string {
	steps := make([]recorder.Step, len(spans))
	for i, span := range spans {
		steps[i] = recorder.Step{ID: span.ID, Parent: span.Parent, Name: span.Name, Start: span.Start.Sub(spans[0].Start), Took: span.End.Sub(span.Start), Failed: span.Failed}
	}
	return recorder.Waterfall(recorder.Arrange(steps), 40)
}
