// Package cli does the work of the caddy weft commands, on a gateway that serves nothing.
package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/weft/weft/internal/catalog"
	"github.com/weft/weft/service"
)

type listedService struct {
	Name    string        `json:"name"`
	Kind    string        `json:"kind"`
	Safe    bool          `json:"safe"`
	Inputs  []listedField `json:"inputs"`
	Outputs []listedField `json:"outputs"`
}

type listedField struct {
	Name     string        `json:"name"`
	Type     service.Type  `json:"type"`
	Required bool          `json:"required"`
	Repeated bool          `json:"repeated,omitempty"`
	Options  []string      `json:"options,omitempty"`
	Fields   []listedField `json:"fields,omitempty"`
}

// listedDepth bounds the nested fields, as types can be recursive.
const listedDepth = 3

func listFields(fields []service.Field, depth int) []listedField {
	listed := []listedField{}
	for _, f := range fields {
		entry := listedField{Name: f.Name, Type: cmp.Or(f.Type, service.String), Required: !f.Optional, Repeated: f.Repeated, Options: f.Options}
		if len(f.Fields) > 0 {
			if entry.Type = service.Document; depth > 1 {
				entry.Fields = listFields(f.Fields, depth-1)
			}
		}
		listed = append(listed, entry)
	}
	return listed
}

// List writes the catalog.
func List(out io.Writer, snapshot *catalog.Snapshot, asJSON bool) error {
	services := []listedService{}
	for _, name := range snapshot.Match("*") {
		entry := snapshot.Lookup(name)
		s := entry.Signature()
		services = append(services, listedService{name, entry.Kind, s.Safe, listFields(s.Inputs, listedDepth), listFields(s.Outputs, listedDepth)})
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

func summary(fields []listedField) string {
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
		names = append(slices.Clip(names[:most]), "...")
	}
	return cmp.Or(strings.Join(names, " "), "-")
}
