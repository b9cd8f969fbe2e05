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
	meter  outputMeter
}

// outputMeter charges the part of an output that is held. The rest need only fit into what is
// left, which bounds the work.
type outputMeter struct {
	Meter
	paid, unpaid int
}

// boundedMeter is a Meter that can tell what it would refuse.
type boundedMeter interface {
	MemoryLeft() int64
	OutOfMemory() error
}

func (m *outputMeter) Spend(bytes int) error {
	bounded, isBounded := m.Meter.(boundedMeter)
	if !isBounded || m.paid < 2*largeOutput {
		m.paid += bytes
		return m.Meter.Spend(bytes)
	}
	m.unpaid += bytes
	if int64(m.unpaid) > bounded.MemoryLeft() {
		return bounded.OutOfMemory()
	}
	return nil
}

// Render is Append for text that may be sent in pieces, so that a large one is never held
// whole, or charged whole.
func Render(before []byte, f Fragment, after string, meter Meter) (Output, error) {
	measure := outputMeter{Meter: meter}
	w := writer{out: before, start: len(before), room: largeOutput, overflow: io.Discard, meter: &measure}
	if err := w.fragment(f, after); err != nil {
		return Output{}, err
	}
	if w.flushed == 0 {
		return Output{text: w.out, size: len(w.out)}, nil
	}
	return Output{text: w.out[:w.start], size: w.flushed + len(w.out), rest: f, after: after, scopes: w.scopes, meter: measure}, nil
}

// Len returns its size in bytes.
func (o Output) Len() int { return o.size }

// IsLarge reports whether Bytes has yet to make the text, and WriteTo would spare that.
func (o Output) IsLarge() bool { return len(o.text) < o.size }

// Bytes returns the text. It fails if the meter refuses, or with ErrReleased.
func (o Output) Bytes() ([]byte, error) {
	if !o.IsLarge() {
		return o.text, nil
	}
	if err := o.meter.Meter.Spend(o.meter.unpaid); err != nil {
		return nil, err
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
