package main

import (
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/testenv"
)

// barWidth is how many columns the whole of a trace takes.
const barWidth = 40

// waterfall draws the spans of one trace as text.
func waterfall(spans []testenv.Span) string {
	steps := make([]recorder.Step, len(spans))
	for i, span := range spans {
		steps[i] = recorder.Step{
			ID:     span.ID,
			Parent: span.Parent,
			Name:   span.Name,
			Start:  span.Start.Sub(spans[0].Start),
			Took:   span.End.Sub(span.Start),
			Failed: span.Failed,
		}
	}
	return recorder.Waterfall(recorder.Arrange(steps), barWidth)
}
