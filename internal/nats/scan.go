package nats

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// scanner reads a stream without a consumer, by asking for one message at a time. It is slow,
// and is for when NATS allows no more consumers.
type scanner struct {
	*Stream
	// last is the sequence number at which it stops.
	last uint64
	// heads has the next record of each subject that has one.
	heads []head
}

type head struct {
	subject string
	Record
}

// scan gives the records that are stored now, and returns how far it has read. Done means that use has had enough.
func (s *Stream) scan(ctx context.Context, r Reading, use func(Record) bool) (end Position, done bool, err error) {
	contents, err := s.Contents(ctx, "")
	if err != nil || contents.Last.Sequence == 0 || contents.Last == r.After {
		return r.After, false, err
	}
	sc := &scanner{Stream: s, last: contents.Last.Sequence}
	first, err := sc.firstAfter(ctx, r.After)
	if err != nil {
		return r.After, false, err
	}
	subjects := r.Subjects
	if len(subjects) == 0 {
		subjects = []string{">"}
	}
	for _, subject := range subjects {
		if err := sc.addHead(ctx, subject, first); err != nil {
			return r.After, false, err
		}
	}

	for len(sc.heads) > 0 {
		next := sc.takeEarliest()
		if err := sc.addHead(ctx, next.subject, next.Sequence+1); err != nil {
			return r.After, false, err
		}
		next.IsLast = len(sc.heads) == 0
		if !use(next.Record) {
			return next.Position, true, nil
		}
	}
	if contents.Last.Stored < r.After.Stored {
		return r.After, false, nil // the reading starts at a time that is still to come
	}
	return contents.Last, false, nil
}

// firstAfter returns the sequence number from which to read. If only the position's time is good, it searches for that.
func (sc *scanner) firstAfter(ctx context.Context, p Position) (uint64, error) {
	var bySequence bool
	err := sc.use(ctx, requestTimeout, func(ctx context.Context, stream jetstream.Stream) (err error) {
		bySequence, err = isSequenceValid(ctx, stream, p)
		return err
	})
	if err != nil || bySequence {
		return p.Sequence + 1, err
	}

	low := uint64(1)
	high := sc.last + 1
	for low < high {
		middle := low + (high-low)/2
		record, found, err := sc.next(ctx, ">", middle)
		if err != nil {
			return 0, err
		}
		if found && record.Stored <= p.Stored {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

func (sc *scanner) addHead(ctx context.Context, subject string, from uint64) error {
	record, found, err := sc.next(ctx, subject, from)
	if found {
		sc.heads = append(sc.heads, head{subject: subject, Record: record})
	}
	return err
}

func (sc *scanner) takeEarliest() head {
	earliest := slices.MinFunc(sc.heads, func(a, b head) int { return cmp.Compare(a.Sequence, b.Sequence) })
	sc.heads = slices.DeleteFunc(sc.heads, func(h head) bool { return h.subject == earliest.subject })
	return earliest
}

// next returns the first record of a subject from a sequence number on, up to the scanner's last.
func (sc *scanner) next(ctx context.Context, subject string, from uint64) (record Record, found bool, err error) {
	err = sc.use(ctx, requestTimeout, func(ctx context.Context, stream jetstream.Stream) error {
		message, err := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(sc.prefix+subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		found = message.Sequence <= sc.last
		record = Record{
			Position: Position{Sequence: message.Sequence, Stored: message.Time.UnixNano()},
			Subject:  strings.TrimPrefix(message.Subject, sc.prefix),
			ID:       message.Header.Get(jetstream.MsgIDHeader),
			Data:     message.Data,
		}
		return nil
	})
	return record, found, err
}
