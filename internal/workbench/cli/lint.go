package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/xml/charsets"
)

// Lint gathers findings. As a log handler, it takes the loader's warnings.
type Lint struct{ findings []finding }

type finding struct {
	path         string
	line, column int
	message      string
	isWarning    bool
}

var placed = regexp.MustCompile(`^(.+?):(\d+):(\d+): (.*)`)

func (l *Lint) add(text string, isWarning bool) {
	f := finding{message: text, isWarning: isWarning}
	if parts := placed.FindStringSubmatch(text); parts != nil {
		f.path, f.message = parts[1], parts[4]
		f.line, _ = strconv.Atoi(parts[2]) // they are digits
		f.column, _ = strconv.Atoi(parts[3])
	}
	l.findings = append(l.findings, f)
}

// Add takes an error that has a finding on each line. It may be nil.
func (l *Lint) Add(err error) {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			l.add(line, false)
		}
	}
}

func (*Lint) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (l *Lint) WithAttrs([]slog.Attr) slog.Handler             { return l }
func (l *Lint) WithGroup(string) slog.Handler                  { return l }

func (l *Lint) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	record.Attrs(func(a slog.Attr) bool { text += ": " + a.Value.String(); return true })
	l.add(text, true)
	return nil
}

// Report writes each finding with its line and a caret. It fails unless all are warnings.
func (l *Lint) Report(out io.Writer) error {
	slices.SortStableFunc(l.findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.path, b.path), a.line-b.line, a.column-b.column) })
	var (
		mistakes int
		lines    []string
	)
	l.findings = slices.Compact(l.findings)
	for i, f := range l.findings {
		if f.isWarning {
			f.message = "warning: " + f.message
		} else {
			mistakes++
		}
		if f.path == "" {
			fmt.Fprintln(out, recorder.Printable(f.message))
			continue
		}
		if i == 0 || l.findings[i-1].path != f.path {
			lines = linesOf(f.path)
		}
		if fmt.Fprintf(out, "%s:%d:%d: %s\n", f.path, f.line, f.column, recorder.Printable(f.message)); f.line >= 1 && f.line <= len(lines) {
			fmt.Fprintln(out, pointAt(lines[f.line-1], f.column))
		}
	}
	if mistakes > 0 {
		return fmt.Errorf("mistakes found: %d", mistakes)
	}
	return nil
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

func linesOf(path string) []string {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	text, _ := charsets.Decode(data, recorder.CharsetOf(data, nil)) // the label is a known one
	return lineEnd.Split(text, -1)
}

// pointAt shows a line, or the part of a long one around a column, with a caret beneath.
func pointAt(line string, column int) string {
	const reach = 80
	runes := []rune(line)
	at := min(max(column-1, 0), len(runes))
	shown, blank := runes[max(0, at-reach):min(len(runes), at+reach)], []rune{}
	for i, r := range shown {
		if r != '\t' && unicode.IsControl(r) {
			shown[i] = ' '
		}
		if i < min(at, reach) {
			blank = append(blank, map[bool]rune{true: '\t', false: ' '}[r == '\t'])
		}
	}
	return "  " + string(shown) + "\n  " + string(blank) + "^"
}
