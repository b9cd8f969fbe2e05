package cli

import (
	"fmt"
	"io"

	"github.com/weft/weft/internal/gateway/catalog"
)

// Graph writes a service's outline as Mermaid.
func Graph(out io.Writer, snapshot *catalog.Snapshot, name string) error {
	entry := snapshot.Lookup(name)
	if entry == nil {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	_, err := io.WriteString(out, entry.Outline().Mermaid())
	return err
}
