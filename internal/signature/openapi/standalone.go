package openapi

import (
	"context"
	"encoding/json"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

// InputSchema returns the JSON Schema of a service's inputs as one object. It refers to nothing outside itself.
func InputSchema(ctx context.Context, signature service.Signature) (json.RawMessage, error) {
	return standalone(ctx, func(s *schemas) *schema { return s.object(signature.Inputs, true) })
}

// OutputSchema is InputSchema for the reply.
func OutputSchema(ctx context.Context, signature service.Signature) (json.RawMessage, error) {
	return standalone(ctx, func(s *schemas) *schema { return s.reply(signature) })
}

func standalone(ctx context.Context, describe func(*schemas) *schema) (json.RawMessage, error) {
	s := newSchemas(ctx, "#/$defs/")
	root := describe(s)
	if ctx.Err() != nil {
		return nil, fault.Ended(ctx)
	}
	root.Definitions = s.named
	return json.Marshal(root)
}
