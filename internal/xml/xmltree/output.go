package xmltree

import (
	"io"
	"math"
	"slices"
)

// Declaration starts a document that Append writes.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

// largeOutput is the size from which text is first measured, and only then kept or sent. A buffer
// that grew to hold it would leave as much garbage again.
const largeOutput = 1 << 20

// Append writes f as UTF-8 after out. Every name keeps its prefix and its
// namespace. A character that XML cannot hold becomes U+FFFD.
// It fails if the meter refuses, or with ErrReleased.
func Append(out []byte, f Fragment, meter Meter) ([]byte, error) {
	o, err := Render(out, f, "", meter)
	if err != nil {
		return out, err
	}
	return o.Bytes()
}

// String returns f as XML, or "" if f is released.
func (f Fragment) String() string {
	out, _ := Append(nil, f, Unmetered)
	return string(out)
}

// Output is a fragment as text, with some before and after it. It is for one goroutine.
type Output struct {
	// text is all of it, or for a large output what comes before rest.
	text []byte
	size int

	rest   Fragment
	after  string
	scopes Scopes
}

// Render is Append for text that may be sent in pieces, so that a large one is never held
// whole. Its size is charged all the same, which bounds the work.
func Render(before []byte, f Fragment, after string, meter Meter) (Output, error) {
	w := writer{out: before, start: len(before), room: largeOutput, overflow: io.Discard, meter: meter}
	if err := w.fragment(f, after); err != nil {
		return Output{}, err
	}
	if w.flushed == 0 {
		return Output{text: w.out, size: len(w.out)}, nil
	}
	return Output{text: w.out[:w.start], size: w.flushed + len(w.out), rest: f, after: after, scopes: w.scopes}, nil
}

// Len returns its size in bytes.
func (o Output) Len() int { return o.size }

// IsLarge reports whether Bytes has yet to make the text, and WriteTo would spare that.
func (o Output) IsLarge() bool { return len(o.text) < o.size }

// Bytes returns the text. It can fail only with ErrReleased.
func (o Output) Bytes() ([]byte, error) {
	if !o.IsLarge() {
		return o.text, nil
	}
	out := slices.Grow(o.text, o.size-len(o.text))
	w := writer{out: out, start: len(out), room: math.MaxInt, meter: Unmetered, scopes: o.scopes}
	err := w.fragment(o.rest, o.after)
	return w.out, err
}

// WriteTo sends the text.
func (o Output) WriteTo(to io.Writer) (int64, error) {
	if !o.IsLarge() {
		n, err := to.Write(o.text)
		return int64(n), err
	}
	w := writer{out: slices.Clone(o.text), room: meterStep, overflow: to, meter: Unmetered, scopes: o.scopes}
	w.err = w.fragment(o.rest, o.after)
	w.flush()
	return int64(w.flushed), w.err
}
