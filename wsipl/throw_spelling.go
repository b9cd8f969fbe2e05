package wsipl

import (
	"errors"
	"strings"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// faultSpelling is how the service that a script stands in for writes a fault. Its clients may compare that text.
type faultSpelling struct {
	isGiven               bool
	code11, code12, actor valueTemplate
}

func (c *compiler) faultSpelling(n *xmltree.Node) faultSpelling {
	code11 := optional(n, "soap11-code")
	code12 := optional(n, "soap12-code")
	actor := optional(n, "actor")
	s := faultSpelling{code11: c.valueTemplate(code11), code12: c.valueTemplate(code12), actor: c.valueTemplate(actor)}
	for _, v := range []source.Value{code11, code12, actor} {
		s.isGiven = s.isGiven || v.Given()
		if v.Given() && c.operation == nil && !c.awaitsOperation() {
			c.ValueErrorf(v, 0, "soap11-code, soap12-code and actor are for a script that implements an operation")
		}
	}
	c.checkPrefixes(code11, c.namespaces.At(n))
	c.checkPrefixes(code12, c.namespaces.At(n))
	return s
}

// checkPrefixes reports a SOAP code whose prefix is not declared.
func (c *compiler) checkPrefixes(codes source.Value, scope *xmltree.Scope) {
	if c.operation == nil || strings.Contains(codes.Text, "{") {
		return
	}
	for code := range strings.FieldsSeq(codes.Text) {
		prefix, local, _ := strings.Cut(code, ":")
		if xmltree.IsName(prefix) && xmltree.IsName(local) && scope.Lookup(prefix) == "" {
			c.ValueErrorf(codes, strings.Index(codes.Text, code), "the prefix %s of the fault's code is not declared", prefix)
		}
	}
}

// apply adds the spelling to the fault's SOAP code.
func (s faultSpelling) apply(f *frame, thrown *service.Fault, scope *xmltree.Scope) error {
	if !s.isGiven {
		return nil
	}
	code, hasCode := errors.AsType[*envelope.Code](thrown.Cause)
	if !hasCode {
		code = new(envelope.Code)
		thrown.Cause = code
	}
	code11, err := s.code11.eval(f)
	if err != nil {
		return err
	}
	code12, err := s.code12.eval(f)
	if err != nil {
		return err
	}
	code.Exact = map[soap.Version][]xmltree.Name{
		soap.V11: soap.ReadExactCode(soap.V11, code11, scope),
		soap.V12: soap.ReadExactCode(soap.V12, code12, scope),
	}
	code.Actor, err = s.actor.eval(f)
	return err
}
