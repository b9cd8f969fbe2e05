package wsipl

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// throw fails with a fault. A code from 400 to 599 is also the fault's HTTP status.
type throw struct {
	code, message valueTemplate
	headers       []header
	soapHeader    block
	detail        block

	// The rest is for a script that implements an operation. declared is nil unless the fault is one of that.
	operation *wsdl.Origin
	declared  *wsdl.Fault
	scope     *xmltree.Scope
	spelling  faultSpelling
}

func (c *compiler) throw(n *xmltree.Node) instruction {
	name := optional(n, "fault")
	code := optional(n, "code")
	if !name.Given() {
		c.required(n, "code")
	}
	t := &throw{
		code:      c.valueTemplate(code),
		message:   c.valueTemplate(optional(n, "message")),
		operation: c.operation,
		declared:  c.declaredFault(name),
		scope:     c.namespaces.At(n),
		spelling:  c.faultSpelling(n),
	}
	c.checkPrefixes(code, t.scope)
	if t.code.isConstant() && !c.inCompensation {
		c.script.signature.Statuses = append(c.script.signature.Statuses, t.faultWith(code.Text).Status)
	}
	var template []*xmltree.Node
	for child := range significant(n) {
		switch {
		case isNamed(child, "header"):
			c.checkAttributes(child, partAttributes["header"])
			t.headers = append(t.headers, c.replyHeader(child))
		case isNamed(child, "soap-header"):
			c.checkAttributes(child, partAttributes["soap-header"])
			t.soapHeader = append(t.soapHeader, c.template(child)...)
		default:
			template = append(template, child)
		}
	}
	t.detail = c.templateOf(template)
	return t
}

// faultWith returns one with a code, and the status and the message that follow from that.
func (t *throw) faultWith(code string) *service.Fault {
	status, _ := strconv.Atoi(code) // zero if the code is a word
	if status < 400 || status > 599 {
		status = http.StatusInternalServerError
	}
	f := fault.New(status, "exception %s", code)
	f.Code = code
	if t.declared != nil {
		f.Code = cmp.Or(code, t.declared.Name())
		f.Message = t.declared.Name()
	}
	if t.operation == nil {
		return f
	}
	if soapCode := soap.ReadCode(code, t.scope); soapCode != nil {
		f.Cause = soapCode
		if strings.HasPrefix(soapCode.Class, envelope.Client) {
			f.Status = http.StatusBadRequest
		}
	}
	return f
}

func (t *throw) run(f *frame) error {
	code, err := t.code.eval(f)
	if err != nil {
		return err
	}
	message, err := t.message.eval(f)
	if err != nil {
		return err
	}
	header, err := evalReplyHeaders(f, t.headers)
	if err != nil {
		return err
	}
	blocks, detail, err := t.buildParts(f)
	if err != nil {
		return err
	}
	thrown := t.faultWith(code)
	if err := t.spelling.apply(f, thrown, t.scope); err != nil {
		return err
	}
	thrown.Message = cmp.Or(message, thrown.Message)
	thrown.Header = service.Contents(blocks)
	thrown.Detail = service.Contents(detail)
	if header != nil {
		thrown.HTTPHeader = &header
	}
	return thrown
}

// buildParts returns the fault's header blocks and its detail, as the schema has them if there is one.
func (t *throw) buildParts(f *frame) (blocks, detail xmltree.Fragment, err error) {
	if detail, err = f.build(t.detail); err != nil {
		return blocks, detail, err
	}
	if t.declared != nil {
		if detail, err = t.declared.Detail(f.ctx, detail); err != nil {
			return blocks, detail, err
		}
	}
	if t.soapHeader == nil {
		return blocks, detail, nil
	}
	blocks, err = f.build(t.soapHeader)
	if err == nil && t.operation != nil {
		blocks, err = t.operation.FaultHeader(f.ctx, blocks)
	}
	return blocks, detail, err
}
