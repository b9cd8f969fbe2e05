package limits

import (
	"bytes"
	"errors"
	"io"
)

// Payer is a Budget or an Account.
type Payer interface {
	Spend(bytes int) error
	Refund(bytes int)
}

// Buffer gathers a body, and charges for it as it grows, so that many bodies at once cannot
// outrun a limit. It keeps blocks and joins them once, which takes twice the body's size at
// most. One slice that doubled would take up to four times.
type Buffer struct {
	Payer Payer
	// Expected, unless zero, is the size that has been announced. A body of that size needs no join.
	Expected int64

	full   [][]byte
	last   []byte
	length int64
}

const (
	leastBlock = 512
	mostBlock  = 1 << 20
	// trustAfter is how much of a large body must come before its announced size is believed.
	trustAfter = 64 << 10
)

// Len returns how many bytes it holds.
func (b *Buffer) Len() int64 { return b.length }

// Append adds data. It fails if the payer refuses.
func (b *Buffer) Append(data []byte) error {
	for len(data) > 0 {
		room, err := b.room()
		if err != nil {
			return err
		}
		n := copy(room, data)
		b.advance(n)
		data = data[n:]
	}
	return nil
}

// Fill adds all that r has, but stops once it holds more than limit. An error is r's, or
// a fault from the payer.
func (b *Buffer) Fill(r io.Reader, limit int64) error {
	for b.length <= limit {
		room, err := b.room()
		if err != nil {
			return err
		}
		n, err := r.Read(room)
		b.advance(n)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) advance(n int) {
	b.last = b.last[:len(b.last)+n]
	b.length += int64(n)
}

// room returns where the next bytes go. It is never empty.
func (b *Buffer) room() ([]byte, error) {
	if len(b.last) == cap(b.last) {
		if err := b.grow(); err != nil {
			return nil, err
		}
	}
	return b.last[len(b.last):cap(b.last)], nil
}

func (b *Buffer) grow() error {
	size := min(max(b.length, leastBlock), mostBlock)
	isAnnounced := b.length < b.Expected
	if isAnnounced {
		size = b.Expected + 1 // so that the end can be seen without growing again
		if b.length == 0 && size > mostBlock {
			size = trustAfter
		}
	}
	if err := b.Payer.Spend(int(size)); err != nil {
		return err
	}

	block := make([]byte, 0, size)
	if isAnnounced {
		block = append(block, b.last...)
		b.Payer.Refund(cap(b.last))
	} else if b.last != nil {
		b.full = append(b.full, b.last)
	}
	b.last = block
	return nil
}

// Bytes returns all that it holds, and empties it. It fails if the payer refuses.
func (b *Buffer) Bytes() ([]byte, error) {
	blocks := *b
	*b = Buffer{Payer: b.Payer}
	if len(blocks.full) == 0 {
		return blocks.last, nil
	}
	if err := b.Payer.Spend(int(blocks.length)); err != nil {
		return nil, err
	}
	whole := bytes.Join(append(blocks.full, blocks.last), nil)
	unused := cap(blocks.last) - len(blocks.last)
	b.Payer.Refund(len(whole) + unused)
	return whole, nil
}
