package event

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weft/weft/internal/xml/charsets"
)

// maxLogged bounds an event in a log. It leaves room for what storing an event adds to it.
const maxLogged = 1 << 20

var errCutShort = errors.New("the log is cut short, or a bracket or quotation is not closed")

// eachObject gives the text of each object, from the start of the log. Its error names the line at fault.
func (l Log) eachObject(use func(text string) error) error {
	if _, err := l.Data.Seek(0, io.SeekStart); err != nil {
		return err
	}
	f := framer{line: 1}
	if err := f.scan(charsets.NewReader(l.Data), use); err != nil {
		return fmt.Errorf("%s:%d: %w", l.Name, f.line, err)
	}
	return nil
}

// framer cuts a log into JSON objects by matching braces, and does not check what is inside them.
// Package json would take most of a replay's time to find them.
type framer struct {
	line   int // where the current object starts
	inList bool
}

func (f *framer) scan(r io.Reader, use func(text string) error) error {
	objects := bufio.NewScanner(r)
	objects.Buffer(make([]byte, MaxSize), maxLogged)
	objects.Split(f.split)
	for objects.Scan() {
		if err := use(objects.Text()); err != nil {
			return err
		}
		f.line += bytes.Count(objects.Bytes(), []byte("\n"))
	}

	err := objects.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the event is not closed within %d MiB", maxLogged>>20)
	case err != nil:
		return err
	case f.inList:
		return errCutShort
	}
	return nil
}

// split is a bufio.SplitFunc. Between objects it allows space, commas and the brackets of lists.
func (f *framer) split(data []byte, atEnd bool) (advance int, object []byte, err error) {
	for start, c := range data {
		switch {
		case c == '{':
			length := objectLength(data[start:])
			if length > 0 {
				return start + length, data[start : start+length], nil
			}
			if atEnd {
				return 0, nil, errCutShort
			}
			return start, nil, nil // asks for more data
		case c == '\n':
			f.line++
		case c == '[' && !f.inList:
			f.inList = true
		case c == ']' && f.inList:
			f.inList = false
		case c != ' ' && c != '\t' && c != '\r' && c != ',':
			return 0, nil, fmt.Errorf("want an event as a JSON object, not %q", c)
		}
	}
	return len(data), nil, nil
}

// objectLength measures the object that data starts with. It returns zero if the object does not end in data.
func objectLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// closingQuote returns the index of the quote that ends a string, or len(data) if there is none.
func closingQuote(data []byte, opening int) int {
	for i := opening + 1; i < len(data); i++ {
		switch data[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return len(data)
}
