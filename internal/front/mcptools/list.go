package mcptools

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/openapi"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// pageSize is the bytes after which a list goes on in another page. It is large, since some clients read only the first.
const pageSize = 4 << 20

// listTools gives one page. A cursor is the name to go on from, so it holds at any gateway.
func (x *exchange) listTools(ctx context.Context, asked *mcp.ListToolsParams) (mcp.Result, error) {
	first := 0
	if asked != nil {
		first, _ = search(x.tools, asked.Cursor)
	}
	// The route may be for some clients only, so no cache may share its list.
	page := &mcp.ListToolsResult{Tools: []*mcp.Tool{}, Cacheable: mcp.Cacheable{CacheScope: "private"}}
	size := 0
	for _, t := range x.tools[first:] {
		if size >= pageSize {
			page.NextCursor = t.name
			break
		}
		described, bytes, err := x.describe(ctx, t)
		if err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: x.request.Fail(err).Message}
		}
		page.Tools = append(page.Tools, described)
		size += bytes
	}
	return page, nil
}

// signatureOf returns a tool's as the route's clients see it.
func (x *exchange) signatureOf(t tool) service.Signature {
	return inputs.Without(t.operation.Signature(), x.params)
}

// describe also returns about how long the description is in JSON.
func (x *exchange) describe(ctx context.Context, t tool) (_ *mcp.Tool, size int, _ error) {
	signature := x.signatureOf(t)
	described := &mcp.Tool{
		Name:        t.name,
		Title:       signature.Name,
		Description: signature.Description,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: signature.Safe, IdempotentHint: signature.Safe},
	}
	if signature.Name == sql.QueryName {
		described.Description += "\n\n" + x.describeViews()
	}
	inputSchema, err := openapi.InputSchema(ctx, signature)
	if err != nil {
		return nil, 0, err
	}
	described.InputSchema = inputSchema
	size = len(described.Description) + len(inputSchema)
	if len(signature.Outputs) > 0 {
		outputSchema, err := openapi.OutputSchema(ctx, signature)
		if err != nil {
			return nil, 0, err
		}
		described.OutputSchema = outputSchema
		size += len(outputSchema)
	}
	return described, size, request.From(ctx).Budget.Spend(sdkCopies * size)
}

const viewsGuide = `Each view below is a service. Its inputs and its outputs are columns. ` +
	`A query must give each required input a value, with = or IN, or by a join.`

// describeViews tells an assistant what a query can read.
func (x *exchange) describeViews() string {
	lines := []string{viewsGuide}
	for _, t := range x.tools {
		signature := x.signatureOf(t)
		if !table.IsView(signature) || signature.Name == sql.QueryName {
			continue
		}
		view := table.Of(signature)
		lines = append(lines, "", strings.TrimSpace(quoted(signature.Name)+" "+signature.Description))
		if len(view.Inputs) > 0 {
			lines = append(lines, "  inputs: "+describeColumns(view.Inputs, true))
		}
		outputs := describeColumns(view.Outputs, false)
		if view.Open {
			outputs = strings.TrimSpace(outputs + " (select * shows its other columns)")
		}
		lines = append(lines, "  outputs: "+outputs)
	}
	return strings.Join(lines, "\n")
}

func describeColumns(columns []table.Column, areInputs bool) string {
	described := make([]string, len(columns))
	for i, column := range columns {
		described[i] = quoted(column.Name) + " " + string(column.Type)
		if areInputs && !column.Optional {
			described[i] += " required"
		}
	}
	return strings.Join(described, ", ")
}

// quoted returns a name as SQL takes any, even one that is a keyword.
func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
