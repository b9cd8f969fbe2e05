package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// callTool gives a fault as a result, which an assistant reads, and not as an error of the protocol.
func (x *exchange) callTool(ctx context.Context, asked *mcp.CallToolParamsRaw) (mcp.Result, error) {
	index, isKnown := search(x.tools, asked.Name)
	if !isKnown {
		return nil, unknownTool(x.tools, asked.Name)
	}
	t := x.tools[index]
	x.request.Note(t.operation.Signature().Name, "")
	result, err := x.invoke(ctx, t, asked.Arguments)
	if err != nil {
		return x.faultResult(x.request.Abort(ctx, err)), nil
	}
	return result, nil
}

func (x *exchange) invoke(ctx context.Context, t tool, arguments json.RawMessage) (_ *mcp.CallToolResult, err error) {
	defer fault.Recover(&err)
	if string(arguments) == "null" {
		arguments = nil
	}
	if len(arguments) > 0 && arguments[0] != '{' {
		return nil, fault.Input("the arguments must be an object")
	}
	c := codec.Codec{Format: codec.JSON}
	call, err := c.Decode(ctx, gateway.Only(t.operation), codec.Body{Data: arguments, ContentType: codec.JSON.MediaType()})
	if err != nil {
		return nil, err
	}
	if err := x.checkNames(call.Inputs, t); err != nil {
		return nil, err
	}
	reply, err := call.Invoke(ctx)
	if err != nil {
		return nil, err
	}

	budget := request.From(ctx).Budget
	status := reply.Status
	reply.Status = 0 // a result has its contents, even where HTTP would have no body
	response, err := c.Reply(&call, reply, nil, budget)
	if err != nil {
		return nil, err
	}
	// It is sent twice, as text and as structured content.
	if err := budget.Spend(2 * sdkCopies * len(response.Body)); err != nil {
		return nil, call.Blame(err)
	}
	return resultOf(response, status), nil
}

// checkNames refuses an argument that the service would ignore. An assistant may make up a filter,
// and would take the whole list for the answer.
func (x *exchange) checkNames(given inputs.List, t tool) error {
	signature := x.signatureOf(t)
	if signature.Generic || signature.Name == sql.QueryName { // a query's other inputs are its parameters
		return nil
	}
	for _, input := range given {
		_, isParam := x.params[input.Name]
		if isParam || t.operation.IsFixed(input.Name) || jsonxml.FieldNamed(signature.Inputs, input.Name) != nil {
			continue
		}
		var names []string
		for _, field := range signature.Inputs {
			names = append(names, field.Name)
		}
		return fault.Input("%s has no input %.80q; its inputs are: %.1000s", t.name, input.Name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return nil
}

// resultOf takes a reply in JSON, and the status that its service has given it, if any.
func resultOf(response codec.Response, status int) *mcp.CallToolResult {
	object := bytes.TrimSpace(response.Body)
	if object[0] != '{' { // the protocol allows nothing else
		object = slices.Concat([]byte(`{"result":`), object, []byte("}"))
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(object)}}, Meta: mcp.Meta{}}
	if response.Status >= http.StatusBadRequest { // a chain has answered with a SOAP fault
		result.IsError = true
		return result
	}
	result.StructuredContent = json.RawMessage(object)
	if status != 0 {
		result.Meta["weft/status"] = status
	}
	if len(response.Degraded) > 0 {
		notice := "This result is degraded. These failed, and something else stood in for them: " + strings.Join(response.Degraded, ", ")
		result.Content = append(result.Content, &mcp.TextContent{Text: notice})
		result.Meta["weft/degraded"] = response.Degraded
	}
	return result
}

// faultResult takes a fault that has been masked. It has no structured content, since clients
// would hold that to the tool's output schema.
func (x *exchange) faultResult(f *service.Fault) *mcp.CallToolResult {
	problem := codec.ProblemOf(f, x.request.TraceID())
	result := &mcp.CallToolResult{
		IsError: true,
		Content: []mcp.Content{&mcp.TextContent{Text: problem.Detail}},
		Meta:    mcp.Meta{"weft/fault": problem},
	}
	// The detail may say which field to correct, and an assistant is shown only the content.
	if len(problem.Data) > 0 {
		result.Content = append(result.Content, &mcp.TextContent{Text: string(problem.Data)})
	}
	return result
}
