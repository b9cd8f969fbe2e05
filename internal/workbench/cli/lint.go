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

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/xml/charsets"
)

// Lint gathers findings. As a log handler, it takes the loader's warnings.
type Lint struct{ findings []finding }

// finding is a mistake or a warning. Its path is empty if it has no place.
type finding struct {
	path         string
	line, column int
	message      string
	isWarning    bool
}

// placedMessage matches "path:line:column: message".
var placedMessage = regexp.MustCompile(`^(.+?):(\d+):(\d+): (.*)`)

// add takes one finding, and its place if the text starts with one.
func (l *Lint) add(text string, isWarning bool) {
	f := finding{message: text, isWarning: isWarning}
	if parts := placedMessage.FindStringSubmatch(text); parts != nil {
		f.path = parts[1]
		f.line, _ = strconv.Atoi(parts[2]) // they are digits
		f.column, _ = strconv.Atoi(parts[3])
		f.message = parts[4]
	}
	l.findings = append(l.findings, f)
}

// Add takes an error that has a finding on each line. It may be nil.
func (l *Lint) Add(err error) {
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		l.add(line, false)
	}
}

func (*Lint) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (l *Lint) WithAttrs([]slog.Attr) slog.Handler             { return l }
func (l *Lint) WithGroup(string) slog.Handler                  { return l }

// Handle takes a log record as a warning, with the values of its attributes after its message.
func (l *Lint) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	record.Attrs(func(a slog.Attr) bool {
		text += ": " + a.Value.String()
		return true
	})
	l.add(text, true)
	return nil
}

// Report writes each finding with its line and a caret. It fails unless all are warnings.
func (l *Lint) Report(out io.Writer) error {
	// Sorting brings repeats together, and lets each file be read once.
	slices.SortStableFunc(l.findings, byPlace)
	l.findings = slices.Compact(l.findings)

	mistakes := 0
	var lines []string // of the file that the findings have come to
	for i, f := range l.findings {
		if !f.isWarning {
			mistakes++
		}
		if f.path != "" && (i == 0 || l.findings[i-1].path != f.path) {
			lines = linesOf(f.path)
		}
		f.print(out, lines)
	}
	if mistakes > 0 {
		return fmt.Errorf("mistakes found: %d", mistakes)
	}
	return nil
}

func byPlace(a, b finding) int {
	return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
}

// print writes the finding, and quotes its line if that is among those of its file.
func (f finding) print(out io.Writer, lines []string) {
	message := f.message
	if f.isWarning {
		message = "warning: " + message
	}
	message = recorder.Printable(message)
	if f.path == "" {
		fmt.Fprintln(out, message)
		return
	}
	fmt.Fprintf(out, "%s:%d:%d: %s\n", f.path, f.line, f.column, message)
	if f.line >= 1 && f.line <= len(lines) {
		fmt.Fprintln(out, pointAt(lines[f.line-1], f.column))
	}
}

// lineEnd matches what XML takes for the end of a line, so that line numbers agree with the parser's.
var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// linesOf decodes a file, since columns count characters. It returns nil if there is none to read.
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
	start := max(0, at-reach)
	end := min(len(runes), at+reach)

	var shown, indent strings.Builder
	for _, r := range runes[start:end] {
		if r != '\t' && unicode.IsControl(r) {
			r = ' '
		}
		shown.WriteRune(r)
	}
	// Tabs are repeated, so that the caret is in place however wide the terminal shows them.
	for _, r := range runes[start:at] {
		if r != '\t' {
			r = ' '
		}
		indent.WriteRune(r)
	}
	return "  " + shown.String() + "\n  " + indent.String() + "^"
}

// ReportContracts says how far each WSDL has been taken over, unless no script implements any of its operations.
func ReportContracts(out io.Writer, snapshot *catalog.Snapshot) {
	for _, name := range snapshot.Contracts() {
		var implemented, passed []string
		for _, operation := range snapshot.OperationsOf(name) {
			short := strings.TrimPrefix(operation, name+".")
			if script := snapshot.Lookup(operation).ImplementedBy; script != "" {
				implemented = append(implemented, short+" (by "+script+")")
			} else {
				passed = append(passed, short)
			}
		}
		if implemented == nil {
			continue
		}
		fmt.Fprintf(out, "contract %s: %d of %d operations implemented\n", name, len(implemented), len(implemented)+len(passed))
		fmt.Fprintf(out, "  implemented: %s\n", strings.Join(implemented, ", "))
		if passed != nil {
			fmt.Fprintf(out, "  passed through: %s\n", strings.Join(passed, ", "))
		}
	}
}
