package wsipl

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// serviceCall is a call of another service by its name. The name is looked up by Bind.
type serviceCall struct {
	callParts
	name  string
	place source.Place
}

func (c *compiler) serviceCall(n *xmltree.Node, parts callParts) *serviceCall {
	if parts.body.given && len(parts.params) > 0 {
		c.Errorf(n, "a call of a service takes params or a body, not both")
	}
	s := &serviceCall{callParts: parts, name: optional(n, "service").Text, place: c.Place(n)}
	c.script.serviceCalls = append(c.script.serviceCalls, s)
	return s
}

// bind finds the service, and checks the params against its inputs.
func (s *serviceCall) bind(env service.Environment) (service.Service, error) {
	callee, err := findService(env, s.name, s.place)
	if err != nil {
		return nil, err
	}
	signature := callee.Signature()
	if signature.Generic || s.body.given {
		return callee, nil
	}
	return callee, s.checkParams(signature.Inputs)
}

// checkParams reports the required inputs that have no param, and the params that have no input.
func (s *serviceCall) checkParams(declared []service.Field) error {
	var (
		problems []error
		names    []string
	)
	for _, input := range declared {
		names = append(names, input.Name)
		given := slices.ContainsFunc(s.params, func(p param) bool { return p.name == input.Name })
		if !given && !input.Optional {
			problems = append(problems, s.place.Errorf("%s needs the param %s", s.name, input.Name))
		}
	}
	for _, p := range s.params {
		if !slices.Contains(names, p.name) {
			hint := spelling.Hint(p.name, slices.Values(names))
			problems = append(problems, s.place.Errorf("%s has no input %s that can be set%s", s.name, p.name, hint))
		}
	}
	return errors.Join(problems...)
}

// send calls the service one level down in the same request, so that it shares
// the budget and cannot nest for ever.
func (s *serviceCall) send(ctx context.Context, f *frame) (reply, error) {
	message, err := s.request(f)
	if err != nil {
		return reply{}, err
	}
	if ctx, err = request.Descend(ctx); err != nil {
		return reply{}, err
	}
	answer, err := f.run.callees[s].Call(ctx, message)
	if err != nil {
		return reply{}, err
	}
	return reply{
		status:     cmp.Or(answer.Status, http.StatusOK),
		httpHeader: answer.HTTPHeader,
		contents:   xmltree.Fragment(answer.Contents),
		header:     xmltree.Fragment(answer.Header),
		degraded:   answer.Degraded,
	}, nil
}

// request sends the body if there is one, and else the params as inputs.
func (s *serviceCall) request(f *frame) (service.Message, error) {
	header, err := f.build(s.soapHeader)
	if err != nil {
		return service.Message{}, err
	}
	if s.body.given {
		contents, err := s.body.eval(f)
		return service.Message{Header: service.Contents(header), Contents: service.Contents(contents)}, err
	}
	params, err := evalParams(f, s.params, isStrayNull)
	if err != nil {
		return service.Message{}, err
	}
	for i, in := range params {
		params[i].IsDocument = in.IsDocument || isEmptyDocument(in)
	}
	contents, err := params.Contents(f.run.budget)
	return service.Message{Header: service.Contents(header), Contents: contents}, err
}
