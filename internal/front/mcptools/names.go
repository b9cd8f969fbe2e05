package mcptools

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/source/spelling"
)

// maxName is the protocol's limit.
const maxName = 128

// notInNames has the dot, which the protocol allows, because the APIs of models do not.
var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// tool is an operation under the name that an assistant calls it by.
type tool struct {
	name      string
	operation *gateway.Operation
}

// toolsOf returns the tools in the order of their names. Where two services would share a name, neither
// keeps it, so that a new file cannot give a name that an assistant knows to another service.
func toolsOf(operations *gateway.Operations) []tool {
	tools := make([]tool, len(operations.List))
	uses := map[string]int{}
	for i, op := range operations.List {
		tools[i] = tool{name: notInNames.ReplaceAllString(op.Signature().Name, "_"), operation: op}
		uses[tools[i].name]++
	}
	for i, t := range tools {
		if uses[t.name] > 1 || len(t.name) > maxName {
			digest := sha256.Sum256([]byte(t.operation.Signature().Name))
			suffix := fmt.Sprintf("_%x", digest[:4])
			tools[i].name = t.name[:min(len(t.name), maxName-len(suffix))] + suffix
		}
	}
	slices.SortFunc(tools, func(a, b tool) int { return cmp.Compare(a.name, b.name) })
	return tools
}

// search returns where a name is among the tools, or would be.
func search(tools []tool, name string) (index int, isFound bool) {
	return slices.BinarySearchFunc(tools, name, func(t tool, name string) int { return cmp.Compare(t.name, name) })
}

func unknownTool(tools []tool, name string) error {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.name
	}
	message := fmt.Sprintf("there is no tool %.80q here%s", name, spelling.Hint(name, slices.Values(names)))
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}
