package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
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
func (x *exchange) callTool(ctx context.Context, name string) (mcp.Result, error) {
	index, isKnown := search(x.tools, name)
	if !isKnown {
		return nil, unknownTool(x.tools, name)
	}
	t := x.tools[index]
	x.request.Note(t.operation.Signature().Name, "")
	result, err := x.invoke(ctx, t)
	if err != nil {
		return x.faultResult(x.request.Abort(ctx, err)), nil
	}
	return result, nil
}

func (x *exchange) invoke(ctx context.Context, t tool) (_ *mcp.CallToolResult, err error) {
	defer fault.Recover(&err)
	if err := x.checkParams(t); err != nil {
		return nil, err
	}
	var arguments []byte
	if x.arguments != "null" {
		arguments = []byte(x.arguments)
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

// checkParams refuses a call if a param that would confine it has no value. As an optional input, it would
// just be left out, and a list for one tenant would be that for all.
func (x *exchange) checkParams(t tool) error {
	signature := t.operation.Signature()
	takesAny := signature.Generic || signature.Name == sql.QueryName
	for _, name := range slices.Sorted(maps.Keys(x.params)) {
		if x.params[name] == "" && (takesAny || jsonxml.FieldNamed(signature.Inputs, name) != nil) {
			return fault.Input("the input %s is missing, which this route takes from the request", name)
		}
	}
	return nil
}

// checkNames refuses an argument that the service would ignore. An assistant may make up a filter,
// and would take the whole list for the answer.
func (x *exchange) checkNames(given inputs.List, t tool) error {
	signature := x.signatureOf(t)
	if signature.Generic {
		return nil
	}
	var names []string
	for _, field := range signature.Inputs {
		names = append(names, field.Name)
	}
	if signature.Name == sql.QueryName {
		parameters, isRead := sql.ParametersOf(cmp.Or(x.params["sql"], strings.Join(given.Values("sql"), " ")))
		if !isRead {
			return nil // the query says what is wrong with it
		}
		names = append(names, parameters...)
	}
	isKnown := map[string]bool{}
	for _, name := range names {
		isKnown[name] = true
	}
	for _, input := range given {
		_, isParam := x.params[input.Name]
		if !isKnown[input.Name] && !isParam && !t.operation.IsFixed(input.Name) {
			return fault.Input("%s has no input %.80q; its inputs are: %.1000s", t.name, input.Name, cmp.Or(strings.Join(names, ", "), "none"))
		}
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
