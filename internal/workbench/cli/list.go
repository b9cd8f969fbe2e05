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
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/weft/weft/internal/gateway/catalog"
)

// descriptionWidth is how much of a description fits in the table.
const descriptionWidth = 60

// List writes the catalog, as a table or as JSON.
func List(out io.Writer, snapshot *catalog.Snapshot, asJSON bool) error {
	services := []catalog.Listed{}
	for _, name := range snapshot.Match("*") {
		services = append(services, snapshot.Lookup(name).Listed())
	}
	if asJSON {
		return json.NewEncoder(out).Encode(services)
	}
	hasContracts := slices.ContainsFunc(services, func(s catalog.Listed) bool { return s.Implements != "" })
	hasDescriptions := slices.ContainsFunc(services, func(s catalog.Listed) bool { return s.Description != "" })
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	writeRow := func(cells []string, contract, description string) {
		if hasContracts {
			cells = append(cells, contract)
		}
		if hasDescriptions {
			cells = append(cells, description)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	writeRow([]string{"SERVICE", "KIND", "SAFE", "INPUTS", "OUTPUTS"}, "CONTRACT", "DESCRIPTION")
	for _, s := range services {
		cells := []string{s.Name, s.Kind, strconv.FormatBool(s.Safe), summary(s.Inputs), summary(s.Outputs)}
		description := shorten(s.Description, descriptionWidth)
		writeRow(cells, roleInContract(s), cmp.Or(description, "-"))
	}
	return columns.Flush()
}

func roleInContract(s catalog.Listed) string {
	switch {
	case s.Implements != "":
		return "implements " + s.Implements
	case s.ImplementedBy != "":
		return "implemented by " + s.ImplementedBy
	case s.PassesThrough:
		return "passes through"
	}
	return "-"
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
