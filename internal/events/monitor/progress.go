package monitor

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
)

const (
	// settleTime is how long after a failure of NATS a gateway's marks stand still. In that time come the
	// events that no mark covers: posts that are sent again, and the backlog of a gateway that has not joined.
	settleTime = 5 * time.Second
	// longestSettling lets time move on even if NATS fails again and again.
	longestSettling = 3 * settleTime
	// maxUnsaidGaps and maxFailedPosts bound what is kept for the next mark. Beyond them, gaps only grow wider.
	maxUnsaidGaps  = 8
	maxFailedPosts = 1024
)

// progress works out what a gateway may say in its next mark to one space. It never reads a clock.
type progress struct {
	// said is the time that the last mark gave.
	said time.Time
	// posting has the times at which the posts that are being stored came.
	posting []time.Time
	// failedPosts become gaps, unless they are posted again before the marks move on.
	failedPosts map[postKey]rules.Gap
	gaps        []rules.Gap

	// settledAt is zero unless NATS has lately failed. settlingSince is when it took the first mark after that.
	settledAt, settlingSince time.Time
}

// postKey is a digest of the ids and the times of a post's events.
type postKey [sha256.Size]byte

// gapAt returns the gap that the loss of one event leaves.
func gapAt(e *event.Event, reason string) rules.Gap {
	return rules.Gap{From: e.Time.UTC(), To: e.Time.UTC(), Types: []string{e.Type}, Reason: reason}
}

// through returns the time for a mark that follows all the events which are queued now.
func (p *progress) through(now time.Time) time.Time {
	hasSettledLong := !p.settlingSince.IsZero() && now.Sub(p.settlingSince) > longestSettling
	if now.Before(p.settledAt) && !hasSettledLong {
		return p.said
	}
	p.settledAt = time.Time{}
	p.settlingSince = time.Time{}
	p.giveUpOnPosts()
	if len(p.posting) > 0 {
		return slices.MinFunc(p.posting, time.Time.Compare)
	}
	return now
}

// say notes that a mark is stored.
func (p *progress) say(through, now time.Time) {
	p.said = through
	if !p.settledAt.IsZero() && p.settlingSince.IsZero() {
		p.settlingSince = now
	}
}

// fail notes a failure of NATS.
func (p *progress) fail(now time.Time) {
	if now.After(p.settledAt) {
		p.settlingSince = time.Time{} // that of an earlier failure
	}
	p.settledAt = now.Add(settleTime)
}

func (p *progress) beginPost(came time.Time) { p.posting = append(p.posting, came) }

// endPost is given the gap that the post leaves if it has failed, and else nil.
func (p *progress) endPost(came time.Time, key postKey, gap *rules.Gap, now time.Time) {
	i := slices.Index(p.posting, came)
	p.posting = slices.Delete(p.posting, i, i+1)
	if gap == nil {
		delete(p.failedPosts, key)
		return
	}
	p.fail(now)
	if len(p.failedPosts) == maxFailedPosts {
		p.lose(*gap)
		return
	}
	if p.failedPosts == nil {
		p.failedPosts = map[postKey]rules.Gap{}
	}
	p.failedPosts[key] = *gap
}

func (p *progress) giveUpOnPosts() {
	for _, gap := range p.failedPosts {
		p.lose(gap)
	}
	p.failedPosts = nil
}

// lose notes that events are missing.
func (p *progress) lose(gap rules.Gap) {
	last := len(p.gaps) - 1
	if len(p.gaps) == maxUnsaidGaps || (last >= 0 && gap.From.Sub(p.gaps[last].To).Abs() < time.Second) {
		p.gaps[last] = p.gaps[last].With(gap)
		return
	}
	p.gaps = append(p.gaps, gap)
}

func (p *progress) takeGaps() []rules.Gap {
	gaps := p.gaps
	p.gaps = nil
	return gaps
}
