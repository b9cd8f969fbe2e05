package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Contract is a WSDL as a route serves it, with what answers each of its operations.
type Contract struct {
	*wsdl.Contract
	handlers map[*wsdl.Offer]*Handler
}

// Handler answers one offer, under the settings of its script or else of its operation. It shares their
// breaker, cache, limits, metrics and events.
type Handler struct {
	*wsdl.Offer
	// IsImplemented means that a script answers. Otherwise the request is passed on.
	IsImplemented bool

	// byInputs takes a request's inputs. whole takes the request as it is, and is nil if that is of no use.
	byInputs, whole *Entry
	// ownInputs are those that a script has beside its operation's.
	ownInputs []service.Field
	contract  *Contract
}

func (l *loading) addContract(name string, description *wsdl.Description) {
	snapshot := l.Snapshot // not l, which the function would keep alive
	l.contracts[name] = sync.OnceValue(func() *Contract {
		c := &Contract{Contract: description.Contract(), handlers: map[*wsdl.Offer]*Handler{}}
		for _, offer := range c.Offers {
			h := snapshot.handlerOf(offer)
			h.contract = c
			c.handlers[offer] = h
		}
		return c
	})
}

// Contract returns nil if no WSDL of that name has operations.
func (s *Snapshot) Contract(name string) *Contract {
	if contract := s.contracts[name]; contract != nil {
		return contract()
	}
	return nil
}

// Contracts returns their names, sorted.
func (s *Snapshot) Contracts() []string { return slices.Sorted(maps.Keys(s.contracts)) }

// OperationsOf returns the names that a contract's operations have as services, sorted.
func (s *Snapshot) OperationsOf(contract string) (names []string) {
	for _, offer := range s.Contract(contract).Offers {
		names = append(names, offer.Service())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UnknownContract returns the error for a name that is none of those.
func (s *Snapshot) UnknownContract(name string) error {
	hint := cmp.Or(spelling.Hint(name, maps.Keys(s.contracts)), "; a contract has the name of a WSDL file, without .wsdl")
	return fmt.Errorf("unknown contract %s%s", name, hint)
}

// HasInput reports whether any of its operations or scripts has an input of that name.
func (c *Contract) HasInput(name string) bool {
	return slices.ContainsFunc(c.Offers, func(o *wsdl.Offer) bool {
		return jsonxml.FieldNamed(c.handlers[o].byInputs.bound.Signature().Inputs, name) != nil
	})
}

// Handler returns that of one of the contract's offers.
func (c *Contract) Handler(offer *wsdl.Offer) *Handler { return c.handlers[offer] }

func (s *Snapshot) handlerOf(offer *wsdl.Offer) *Handler {
	like := func(model *Entry, kind guard.Kind, settings Settings) *Entry {
		e := &Entry{Kind: model.Kind, place: model.place, state: model.state, offer: offer}
		e.decorate(kind, settings, s.config, s.Events)
		return e
	}
	operation := s.entries[offer.Service()]
	declared := operation.bound.Signature().Inputs
	if script := s.entries[operation.ImplementedBy]; script != nil {
		return &Handler{
			Offer:         offer,
			IsImplemented: true,
			byInputs:      like(script, offer.AnsweredBy(script.bound), script.settings),
			ownInputs:     script.bound.Signature().Inputs[len(declared):],
		}
	}

	h := &Handler{Offer: offer, byInputs: like(operation, offer.Forwarding(operation.bound, true), operation.settings)}
	if !operation.touchesInputs() {
		settings := operation.settings
		settings.Params = nil // none is for this operation
		h.whole = like(operation, offer.Forwarding(operation.bound, false), settings)
	}
	return h
}

// touchesInputs reports whether a param or a login fixes any of the entry's inputs, or the login needs one.
func (e *Entry) touchesInputs() bool {
	declared := e.bound.Signature().Inputs
	isDeclared := func(f service.Field) bool { return jsonxml.FieldNamed(declared, f.Name) != nil }
	login := e.settings.loginService
	return len(e.signature.Inputs) < len(declared) || login != nil && slices.ContainsFunc(login.Signature().Inputs, isDeclared)
}

// AnsweringService returns the name of the script, or else of the operation.
func (h *Handler) AnsweringService() string { return h.byInputs.signature.Name }

// Handle answers a whole request with a whole reply. That has no envelope if the request has only been accepted.
// The HTTP headers are for a backend, and no script sees them.
func (h *Handler) Handle(ctx context.Context, m soap.Message, header http.Header) (service.Message, error) {
	if h.IsImplemented {
		return h.callByInputs(ctx, m, m.ForService(), request.From(ctx).Params)
	}
	return h.passOn(ctx, m, header)
}

func (h *Handler) passOn(ctx context.Context, m soap.Message, header http.Header) (service.Message, error) {
	state := request.From(ctx)
	for _, offer := range h.AlsoNamedIn(m) {
		if other := h.contract.Handler(offer); other.IsImplemented || other.fixedInputs(state.Params) != nil {
			return service.Message{}, fault.Input("the request for %s has an element that the old service might take for a call of %s", h.Name(), other.Name())
		}
	}
	message := m.ForService()
	message.HTTPHeader = header
	params := maps.Clone(state.Params)
	maps.DeleteFunc(params, func(name, _ string) bool { return jsonxml.FieldNamed(h.byInputs.signature.Inputs, name) == nil })
	if h.whole != nil && len(params) == 0 {
		return h.whole.Call(ctx, message)
	}

	// By their local names, as some backends find them so.
	fixedBlocks := slices.DeleteFunc(h.fixedInputs(params), func(name string) bool { return !h.IsHeader(name) })
	blocks, err := soap.WithoutBlocks(m.Header, fixedBlocks, state.Budget)
	if err != nil {
		return service.Message{}, err
	}
	message.Header = service.Contents(blocks)
	reply, err := h.callByInputs(ctx, m, message, params)
	if err != nil {
		return reply, err
	}
	// A backend may hand back a header block with the credentials that Weft has sent it.
	blocks, err = soap.WithoutBlocks(xmltree.Fragment(reply.Header), h.byInputs.FixedSecrets(params), state.Budget)
	reply.Header = service.Contents(blocks)
	return reply, err
}

// fixedInputs names those that its settings or the route's params give.
func (h *Handler) fixedInputs(params map[string]string) (names []string) {
	for _, input := range h.byInputs.fixedInputs(params) {
		names = append(names, input.Name)
	}
	return names
}

// callByInputs sends a message with the inputs of a request for its contents.
func (h *Handler) callByInputs(ctx context.Context, m soap.Message, message service.Message, params map[string]string) (service.Message, error) {
	given, err := h.Inputs(ctx, m)
	if err != nil {
		return service.Message{}, err
	}
	given = slices.DeleteFunc(given, func(in inputs.Input) bool { return jsonxml.FieldNamed(h.ownInputs, in.Name) != nil })
	if message.Contents, err = given.Fix(params).Contents(request.From(ctx).Budget); err != nil {
		return service.Message{}, err
	}
	return h.byInputs.Call(ctx, message)
}

// withEventsOfOffer shows the watcher the inputs and the outputs that are in whole messages, so that rules see
// the same fields however an operation is called. What cannot be read is left for its receiver to refuse.
func withEventsOfOffer(next callFunc, watcher *monitor.Watcher, offer *wsdl.Offer, takesWhole bool) callFunc {
	return func(ctx context.Context, message service.Message, _ table.Sink) (reply service.Message, err error) {
		shown := message
		if takesWhole {
			given, _ := offer.Inputs(ctx, soap.MessageOf(message))
			shown.Contents, _ = given.Contents(request.From(ctx).Budget)
		}
		_, err = watcher.Watch(ctx, shown, func(ctx context.Context) (service.Message, error) {
			reply, err = next(ctx, message, nil)
			outputs, _ := offer.Outputs(ctx, soap.MessageOf(reply))
			return service.Message{Contents: service.Contents(outputs)}, err
		})
		return reply, err
	}
}
