package recorder

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Waterfall draws arranged steps as bars on a time line. It leaves out those after the limit.
func Waterfall(steps []Step, limit int) string {
	const (
		barWidth   = 32
		widestName = 56
	)
	shown := steps[:min(len(steps), limit)]
	total := time.Microsecond
	nameWidth := 0
	for _, s := range steps {
		total = max(total, s.Start+s.Took)
		nameWidth = max(nameWidth, 2*s.Depth+utf8.RuneCountInString(s.Name))
	}
	nameWidth = min(nameWidth, widestName)
	column := func(t time.Duration) int { return min(int(t*barWidth/total), barWidth-1) }

	var out strings.Builder
	for _, s := range shown {
		name := strings.Repeat("  ", s.Depth) + Printable(s.Name)
		first := column(s.Start)
		last := column(s.Start + s.Took)
		bar := strings.Repeat(" ", first) + strings.Repeat("█", last-first+1)
		fmt.Fprintf(&out, "%-*.*s %-*s %6.1f ms", nameWidth, nameWidth, name, barWidth, bar, s.Took.Seconds()*1000)
		switch {
		case s.Failed:
			out.WriteString("  failed")
		case s.Cancelled:
			out.WriteString("  cancelled")
		}
		out.WriteByte('\n')
	}
	if len(steps) > limit {
		fmt.Fprintf(&out, "and %d more spans\n", len(steps)-limit)
	}
	return out.String()
}

// Printable keeps a backend's text from steering a terminal or breaking a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
