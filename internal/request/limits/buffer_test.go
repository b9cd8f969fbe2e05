package limits

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

// peakPayer notes the most that it has been charged at once.
type peakPayer struct{ charged, peak int }

func (p *peakPayer) Spend(bytes int) error {
	p.charged += bytes
	p.peak = max(p.peak, p.charged)
	return nil
}

func (p *peakPayer) Refund(bytes int) { p.charged -= bytes }

func TestABufferHoldsWhatItIsGivenWhateverWasAnnounced(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 511, 512, 513, trustAfter, mostBlock, 3*mostBlock + 7} {
		body := make([]byte, size)
		_, _ = random.Read(body) // it never fails
		for _, announced := range []int{-1, 0, size / 2, size, 2 * size} {
			for name, add := range map[string]func(*Buffer) error{
				"filled":   func(b *Buffer) error { return b.Fill(iotest.HalfReader(bytes.NewReader(body)), math.MaxInt) },
				"appended": func(b *Buffer) error { return errors.Join(b.Append(body[:size/3]), b.Append(body[size/3:])) },
			} {
				payer := new(peakPayer)
				buffer := &Buffer{Payer: payer, Expected: int64(announced)}
				addErr := add(buffer)
				got, err := buffer.Bytes()
				if addErr != nil || err != nil || !bytes.Equal(got, body) {
					t.Fatalf("%d %s as %d: %d bytes, %v, %v", size, name, announced, len(got), addErr, err)
				}
				most := 2*size + mostBlock
				if announced == size {
					most = size + trustAfter + leastBlock
				}
				if payer.charged < size || payer.peak > most {
					t.Errorf("%d %s as %d: charged %+v", size, name, announced, *payer)
				}
			}
		}
	}
}

func TestAnnouncingALargeBodyTakesLittle(t *testing.T) {
	payer := new(peakPayer)
	buffer := &Buffer{Payer: payer, Expected: 1 << 30}
	if err := buffer.Append([]byte("<a>")); err != nil || payer.peak > trustAfter {
		t.Error(err, payer.peak)
	}
}

func TestFillingStopsAtTheLimitAndAtARefusal(t *testing.T) {
	endless := rand.NewChaCha8([32]byte{})
	buffer := &Buffer{Payer: new(peakPayer)}
	if err := buffer.Fill(endless, 5000); err != nil || buffer.Len() <= 5000 || buffer.Len() > 10_000 {
		t.Error(err, buffer.Len())
	}
	buffer = &Buffer{Payer: NewBudget(Limits{Memory: 5000})}
	if err := buffer.Fill(endless, math.MaxInt); !errors.Is(err, ErrPassed) {
		t.Error(err)
	}
}
