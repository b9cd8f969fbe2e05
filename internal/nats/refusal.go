package nats

import (
	"errors"
	"fmt"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	errUnavailable = errors.New("NATS is not connected")
	errOtherFormat = errors.New("no Weft has written it")
)

// Errors that callers tell from the rest.
var (
	ErrNewerFormat = errors.New("a newer Weft has written it")
	// ErrNoStream means that a stream is not there, and that NATS refuses to make it. So it holds nothing.
	ErrNoStream = errors.New("the stream cannot be made")
	// ErrNoConsumer means that a stream has as many consumers as NATS allows.
	ErrNoConsumer error = jetstream.ErrMaximumConsumersLimit
)

// The codes of JetStream's errors that the client library has no names for.
const (
	codeAccountStorage   jetstream.ErrorCode = 10002
	codeNoPeers          jetstream.ErrorCode = 10005
	codeNoLeader         jetstream.ErrorCode = 10008
	codeServerResources  jetstream.ErrorCode = 10023
	codeMaxStreams       jetstream.ErrorCode = 10027
	codeServerStorage    jetstream.ErrorCode = 10047
	codeMessageSize      jetstream.ErrorCode = 10054
	codeNotClustered     jetstream.ErrorCode = 10074
	codeStreamSize       jetstream.ErrorCode = 10122
	codeNoTier           jetstream.ErrorCode = 10120
	codeDuplicateInQueue jetstream.ErrorCode = 10158
)

// limits names the setting, of NATS or of Weft, behind each refusal.
var limits = map[jetstream.ErrorCode]string{
	codeAccountStorage:  "the account's max_file",
	codeNoPeers:         "replicas, and each server's max_file_store against size",
	codeServerResources: "the server's max_file_store",
	codeMaxStreams:      "the account's max_streams",
	codeServerStorage:   "size, against the account's max_file and the server's max_file_store",
	codeMessageSize:     "the stream's max_msg_size",
	codeNotClustered:    "replicas",
	codeStreamSize:      "size, against the account's disk_max_stream_bytes",
	codeNoTier:          "replicas, against the account's tiers",

	jetstream.JSErrCodeMaximumConsumersLimit: "the account's max_consumers, or the server's default_max_consumers",
}

// refusal is an answer of JetStream, in words for an operator.
type refusal struct {
	answer *jetstream.APIError
	cause  error
}

func (r refusal) Unwrap() error { return r.cause }

func (r refusal) Error() string {
	if limit, known := limits[r.answer.ErrorCode]; known {
		return fmt.Sprintf("NATS says: %s (see %s)", r.answer.Description, limit)
	}
	return "NATS says: " + r.answer.Description
}

// explain words an error of the client library, and leaves others as they are.
func explain(err error) error {
	if _, isExplained := errors.AsType[refusal](err); isExplained {
		return err
	}
	if answer, isAnswer := errors.AsType[*jetstream.APIError](err); isAnswer {
		return refusal{answer: answer, cause: err}
	}
	if errors.Is(err, natsio.ErrMaxPayload) {
		return fmt.Errorf("%w (see the server's max_payload)", err)
	}
	if errors.Is(err, jetstream.ErrAsyncPublishTimeout) {
		return fmt.Errorf("%w (NATS is electing a leader, or has failed to write and needs a restart)", err)
	}
	return err
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	answer, isAnswer := errors.AsType[*jetstream.APIError](err)
	return isAnswer && answer.ErrorCode == code
}

// IsUnusable reports whether an error means that a stream cannot be used at all, though others may be.
func IsUnusable(err error) bool {
	return errors.Is(err, ErrNoStream) || errors.Is(err, ErrNewerFormat) || errors.Is(err, errOtherFormat)
}

// IsRefusal reports whether an error is likely to last until an operator acts, unlike that of an election.
func IsRefusal(err error) bool {
	if IsUnusable(err) {
		return true
	}
	_, isAnswer := errors.AsType[*jetstream.APIError](err)
	return isAnswer && !hasCode(err, codeNoLeader) && !hasCode(err, codeDuplicateInQueue)
}

// IsTooLarge reports whether NATS refuses one message for its size, and may well take the next.
func IsTooLarge(err error) bool {
	return errors.Is(err, natsio.ErrMaxPayload) || hasCode(err, codeMessageSize)
}
