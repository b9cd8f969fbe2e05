package backend

import "context"

// MessageIDHeader carries the id that a message keeps through all its handlers and retries.
const MessageIDHeader = "Weft-Message-Id"

type messageIDKey struct{}

// WithMessageID returns a context all of whose requests carry the id.
func WithMessageID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, messageIDKey{}, id)
}

// MessageID returns "" outside the handling of a message.
func MessageID(ctx context.Context) string {
	id, _ := ctx.Value(messageIDKey{}).(string)
	return id
}
