package fanout

import (
	"container/list"
	"slices"

	"github.com/weft/weft/internal/request/limits"
)

// claim is what one request has of a window, and what it wants.
type claim struct {
	owner   limits.Owner
	places  int
	waiting list.List // of *Slot
	// served is when it last got a place, or else when it came.
	served uint64
	index  int // in the queue
}

const unqueued = -1

// claimQueue is a heap. Its first claim has the fewest places, and of those has waited longest.
type claimQueue []*claim

func (q claimQueue) Len() int { return len(q) }

func (q claimQueue) Less(i, j int) bool {
	if q[i].places != q[j].places {
		return q[i].places < q[j].places
	}
	return q[i].served < q[j].served
}

func (q claimQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index = i
	q[j].index = j
}

func (q *claimQueue) Push(element any) {
	c := element.(*claim)
	c.index = len(*q)
	*q = append(*q, c)
}

func (q *claimQueue) Pop() any {
	last := len(*q) - 1
	c := (*q)[last]
	c.index = unqueued
	*q = slices.Delete(*q, last, last+1)
	return c
}
