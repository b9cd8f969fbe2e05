// Package cli does the work of the caddy weft commands, on a gateway that serves nothing.
// Package caddymodule reads the flags and loads the config. What is here takes plain values,
// writes to the writers that it is given, and returns an error for a command that fails.
//
// Each command has its own file, and they share little. Start reading at [Run] in run.go, which
// calls one service. Text from a backend or a page goes through recorder.Printable, so that it
// cannot send control codes to the terminal.
package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/weft/weft/internal/gateway/catalog"
)

// List writes the catalog, as a table or as JSON.
func List(out io.Writer, snapshot *catalog.Snapshot, asJSON bool) error {
	services := []catalog.Listed{}
	for _, name := range snapshot.Match("*") {
		services = append(services, snapshot.Lookup(name).Listed())
	}
	if asJSON {
		return json.NewEncoder(out).Encode(services)
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "SERVICE\tKIND\tSAFE\tINPUTS\tOUTPUTS")
	for _, s := range services {
		fmt.Fprintf(columns, "%s\t%s\t%t\t%s\t%s\n", s.Name, s.Kind, s.Safe, summary(s.Inputs), summary(s.Outputs))
	}
	return columns.Flush()
}

// summary names the first few fields, with [] after a list and ? after an optional one.
func summary(fields []catalog.ListedField) string {
	var names []string
	for _, f := range fields {
		switch {
		case f.Repeated:
			f.Name += "[]"
		case !f.Required:
			f.Name += "?"
		}
		names = append(names, f.Name)
	}
	const most = 6
	if len(names) > most {
		names = append(names[:most], "...")
	}
	return cmp.Or(strings.Join(names, " "), "-")
}
