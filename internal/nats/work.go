package nats

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Job is a message that is given out again and again, to any gateway, until it is done.
type Job struct {
	Data []byte
	// Attempt counts from 1.
	Attempt int
	message jetstream.Msg
}

// Lent is how long a job stays with a gateway that says nothing about it.
const Lent = 6 * time.Second

// Extend says that the job is being worked on. If this, Done or Retry is lost, the job
// is only given out again, which those who take jobs allow for.
func (j Job) Extend() { _ = j.message.InProgress() }

// Done ends the job.
func (j Job) Done() { _ = j.message.Ack() }

// Retry has the job given out again after a while.
func (j Job) Retry(after time.Duration) { _ = j.message.NakWithDelay(after) }

// Jobs gives out the messages of a subject, one at a time, until ctx ends or NATS fails.
func (s *Stream) Jobs(ctx context.Context, subject string, take func(Job)) error {
	var consumer jetstream.Consumer
	err := s.use(ctx, patience, func(ctx context.Context, stream jetstream.Stream) (err error) {
		consumer, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: subject, FilterSubject: s.prefix + subject, AckWait: Lent, MaxAckPending: -1, // or jobs that keep failing would hold up the rest
		})
		return err
	})
	for err == nil && ctx.Err() == nil {
		var (
			batch   jetstream.MessageBatch
			message jetstream.Msg
		)
		// The end of the context withdraws the request, so no job goes to a gateway that has left.
		waiting, cancel := context.WithTimeout(ctx, patience)
		if batch, err = consumer.Fetch(1, jetstream.FetchContext(waiting)); err == nil {
			if message = <-batch.Messages(); message == nil && waiting.Err() == nil {
				err = batch.Error()
			}
		}
		if cancel(); message == nil {
			continue
		}
		var about *jetstream.MsgMetadata
		if about, err = message.Metadata(); err == nil {
			take(Job{message.Data(), int(about.NumDelivered), message})
		}
	}
	return err
}
