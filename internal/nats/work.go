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

// AckWait is how long a job stays with a gateway that says nothing about it.
const AckWait = 6 * time.Second

// Extend says that the job is being worked on. If this, Done or Retry is lost, the job
// is only given out again, which those who take jobs allow for.
func (j Job) Extend() { _ = j.message.InProgress() }

// Done ends the job.
func (j Job) Done() { _ = j.message.Ack() }

// Retry has the job given out again after a while.
func (j Job) Retry(after time.Duration) { _ = j.message.NakWithDelay(after) }

// Jobs gives out the messages of a subject, one at a time, until ctx ends or NATS fails.
func (s *Stream) Jobs(ctx context.Context, subject string, take func(Job)) error {
	consumer, err := s.jobConsumer(ctx, subject)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		message, err := fetchOne(ctx, consumer)
		if err != nil {
			return err
		}
		if message == nil {
			continue
		}
		metadata, err := message.Metadata()
		if err != nil {
			return err
		}
		take(Job{Data: message.Data(), Attempt: int(metadata.NumDelivered), message: message})
	}
	return nil
}

// ReserveJobs makes the consumer that Jobs needs, before readers can take the last one that NATS allows.
// If it fails, Jobs tries again.
func (s *Stream) ReserveJobs(ctx context.Context, subject string) {
	_, _ = s.jobConsumer(ctx, subject)
}

// jobConsumer returns the durable consumer that all gateways share for a subject.
func (s *Stream) jobConsumer(ctx context.Context, subject string) (consumer jetstream.Consumer, err error) {
	config := jetstream.ConsumerConfig{
		Durable:       subject,
		FilterSubject: s.prefix + subject,
		AckWait:       AckWait,
		MaxAckPending: -1, // or jobs that keep failing would hold up the rest
	}
	err = s.use(ctx, requestTimeout, func(ctx context.Context, stream jetstream.Stream) (err error) {
		consumer, err = stream.CreateOrUpdateConsumer(ctx, config)
		return err
	})
	return consumer, err
}

// fetchOne waits a while for a message, and returns nil if none comes.
func fetchOne(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	// The end of the context withdraws the request, so no job goes to a gateway that has left.
	waiting, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	batch, err := consumer.Fetch(1, jetstream.FetchContext(waiting))
	if err != nil {
		return nil, err
	}
	message := <-batch.Messages()
	if message == nil && waiting.Err() == nil {
		return nil, batch.Error()
	}
	return message, nil
}
