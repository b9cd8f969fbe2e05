package usertest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
)

// epoch is when a case's events start.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// verdicts replays a case's events, and returns what is found as XML.
func (f *File) verdicts(c *Case) ([]byte, error) {
	path := filepath.Join(filepath.Dir(f.Path), c.Rules)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	space, err := rules.Parse(path, data)
	if err != nil {
		return nil, err
	}

	found := findings{xmltree.NewBuilder(xmltree.Unmetered)}
	found.Start(xmltree.Name{Local: "result"})
	if _, err := rules.Replay(space, rules.Options{}, logOf(c.Events), found); err != nil {
		return nil, err
	}
	found.End()
	result, err := found.Fragment()
	return []byte(result.String()), err
}

// logOf writes events as CloudEvents. Their ids count from 1, so a case can name its witnesses.
func logOf(events []caseEvent) event.Log {
	var lines strings.Builder
	for i, given := range events {
		e := &event.Event{Source: "test", ID: strconv.Itoa(i + 1), Type: given.Type, Time: epoch.Add(given.At)}
		for _, name := range slices.Sorted(maps.Keys(given.Fields)) {
			e.Fields = append(e.Fields, event.Field{Name: name, Text: given.Fields[name]})
		}
		lines.Write(e.JSON())
		lines.WriteByte('\n')
	}
	return event.Log{Name: "event", Data: strings.NewReader(lines.String())}
}

// findings writes an element for each verdict, named after its outcome, and a call for each action.
type findings struct{ *xmltree.Builder }

func (f findings) Verdict(v *rules.Verdict) error {
	f.Start(xmltree.Name{Local: string(v.Outcome)})
	f.Attr(xmltree.Name{Local: "rule"}, v.Rule)
	f.Attr(xmltree.Name{Local: "at"}, v.Happened.Sub(epoch).String())
	f.Attr(xmltree.Name{Local: "witnesses"}, strings.Join(v.Witnesses, " "))
	return f.endWith(v.Bindings.ByName())
}

func (f findings) Action(a *rules.Action) error {
	f.Start(xmltree.Name{Local: "call"})
	f.Attr(xmltree.Name{Local: "service"}, a.Service)
	return f.endWith(a.Inputs)
}

// endWith gives the open element a child for each value, and closes it.
func (f findings) endWith(children map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(children)) {
		f.Leaf(jsonxml.ElementName(name), children[name])
	}
	f.End()
	return f.Err()
}
