// Package guard does for every kind of service what none may forget: it checks the inputs
// before a call, and afterwards turns whatever went wrong into a fault that names the
// service and holds no secret. If an unsafe call fails, it also runs the undo steps.
//
// A language gives its services as a [Kind]. That has no Call method, so there is no way
// to call one but through [Serve]. The catalog puts Serve innermost among its decorators,
// so a fault is masked before a cache can share it with another request. Where there is
// no catalog, [Standalone] makes a service of a Kind.
package guard

import (
	"cmp"
	"context"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Kind is a service as its language implements it.
type Kind interface {
	Signature() service.Signature
	// Answer runs within a request. It may return any error, and may panic.
	Answer(ctx context.Context, call Call) (service.Message, error)
}

// Call is a request that has passed the checks.
type Call struct {
	// Message is the request as it came.
	Message service.Message
	// Inputs are those in the message, in their normal form and with defaults added. A
	// verbatim service has none.
	Inputs inputs.List
	// Rows, unless nil, may be given the reply's rows as they are found. See [table.Sink].
	Rows table.Sink
}

// InputReader is a Kind that takes its inputs in more forms than [inputs.Read] knows.
type InputReader interface {
	ReadInputs(contents service.Contents, meter xmltree.Meter) (inputs.List, error)
}

// Serve checks a request, and has the service answer it. Its error is a *service.Fault.
func Serve(ctx context.Context, kind Kind, message service.Message, rows table.Sink) (service.Message, error) {
	serve := checkAndAnswer
	if !kind.Signature().Safe {
		serve = answerOrUndo
	}
	reply, err := serve(ctx, kind, Call{Message: message, Rows: rows})
	if err != nil {
		return service.Message{}, Fault(ctx, kind.Signature().Name, err)
	}
	return reply, nil
}

// Fault returns err as a fault with the request's secrets masked. It names the service,
// unless it has arisen in another one.
func Fault(ctx context.Context, name string, err error) *service.Fault {
	f := request.From(ctx).Secrets.Redact(err)
	f.Service = cmp.Or(f.Service, name)
	return f
}

func answerOrUndo(ctx context.Context, kind Kind, call Call) (service.Message, error) {
	ctx, steps := request.Undoable(ctx)
	reply, err := checkAndAnswer(ctx, kind, call)
	if err != nil {
		steps.Fail(ctx)
	} else {
		steps.Succeed()
	}
	return reply, err
}

func checkAndAnswer(ctx context.Context, kind Kind, call Call) (_ service.Message, err error) {
	defer fault.Recover(&err)
	if signature := kind.Signature(); !signature.Verbatim {
		given, err := ReadInputs(kind, call.Message.Contents, request.From(ctx).Budget)
		if err != nil {
			return service.Message{}, err
		}
		call.Inputs, err = given.Check(ctx, signature.Inputs)
		if err != nil {
			return service.Message{}, err
		}
	}
	return kind.Answer(ctx, call)
}

// ReadInputs returns the inputs in a request, by the names that the service will know them by.
func ReadInputs(kind Kind, contents service.Contents, meter xmltree.Meter) (inputs.List, error) {
	if reader, is := kind.(InputReader); is {
		return reader.ReadInputs(contents, meter)
	}
	return inputs.Read(contents)
}

// Standalone returns a service that any program can call. A call from outside a request
// becomes a request of its own, with the default limits.
func Standalone(kind Kind) service.Service { return standalone{kind} }

type standalone struct{ kind Kind }

func (s standalone) Signature() service.Signature { return s.kind.Signature() }

func (s standalone) Call(ctx context.Context, message service.Message) (service.Message, error) {
	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	return Serve(ctx, s.kind, message, nil)
}

// KindOf undoes Standalone, for a service from one of the public packages. It panics for
// any other.
func KindOf(s service.Service) Kind { return s.(standalone).kind }
