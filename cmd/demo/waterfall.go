package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/testenv"
)

const (
	barWidth = 32
	maxLines = 40
)

// waterfall draws a trace with each span under its parent.
func waterfall(spans []testenv.Span) string {
	slices.SortFunc(spans, func(a, b testenv.Span) int { return a.Start.Compare(b.Start) })
	if len(spans) == 0 {
		return ""
	}
	var (
		root     = spans[0]
		total    = max(root.End.Sub(root.Start), time.Microsecond)
		column   = func(t time.Time) int { return min(int(t.Sub(root.Start)*barWidth/total), barWidth-1) }
		children = map[string][]testenv.Span{}
		lines    []string
		draw     func(testenv.Span, string)
	)
	for _, span := range spans {
		children[span.Parent] = append(children[span.Parent], span)
	}
	draw = func(span testenv.Span, indent string) {
		bar := strings.Repeat(" ", column(span.Start)) + strings.Repeat("█", column(span.End)-column(span.Start)+1)
		line := fmt.Sprintf("%-36s %-*s %6.1f ms", indent+span.Name, barWidth, bar, span.End.Sub(span.Start).Seconds()*1000)
		if span.Failed {
			line += "  failed"
		}
		lines = append(lines, line)
		for _, child := range children[span.ID] {
			draw(child, indent+"  ")
		}
	}
	if draw(root, ""); len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more spans", len(lines)-maxLines))
	}
	return strings.Join(lines, "\n") + "\n"
}
