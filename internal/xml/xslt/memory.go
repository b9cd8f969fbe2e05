package xslt

import (
	"unsafe"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// memory is what a run holds now. A stylesheet makes and drops values all the time, so the request
// is charged for the most that was held at once, and not for their sum.
type memory struct {
	budget *limits.Budget
	held   int
	// charged is what the request has paid, a little ahead so that few calls reach its budget.
	charged int
}

const chargeAhead = 8 << 10

func (m *memory) Spend(bytes int) error {
	m.held += bytes
	if m.held <= m.charged {
		return nil
	}
	more := m.held - m.charged + chargeAhead
	if err := m.budget.Spend(more); err != nil {
		m.budget.Refund(more) // a budget counts even what it refuses
		return err
	}
	m.charged += more
	return nil
}

func (m *memory) refundAllBut(kept int) {
	if m.charged > kept {
		m.budget.Refund(m.charged - kept)
	}
}

// account is a part of a run's memory that can be let go.
type account struct {
	memory *memory
	spent  int
}

func (a *account) Spend(bytes int) error {
	a.spent += bytes
	return a.memory.Spend(bytes)
}

// releaseTo lets go of all that has been spent since spent had that value.
func (a *account) releaseTo(earlier int) {
	a.memory.held -= a.spent - earlier
	a.spent = earlier
}

// outliving returns how much of what the frame holds must stay charged for values that outlive it.
func (r *run) outliving(footprint int) int { return min(footprint, r.values.spent-r.frame.held) }

// sweepAfter counts a fragment. Once that is out of scope it is no longer charged for, but a cache
// may still refer to it. So caches are emptied whenever they could be holding several times their own size.
func (r *run) sweepAfter(weight int) {
	const least = 16 << 20
	r.built += weight
	if r.built > least+4*r.xpath.CacheSize() {
		r.built = 0
		r.xpath.Forget()
		r.final.scopes = xmltree.Scopes{}
	}
}

// What things are charged at, in bytes.
const (
	nodeSize     = int(unsafe.Sizeof(xpath.Node{}))
	entrySize    = 96   // of a map of lists
	fragmentSize = 400  // of one that is empty
	frameSize    = 1500 // of the stack that a call takes
)
