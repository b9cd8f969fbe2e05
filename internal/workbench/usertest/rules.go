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
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	space, err := rules.Parse(path, source)
	if err != nil {
		return nil, err
	}
	var log strings.Builder
	for i, given := range c.Events {
		e := &event.Event{Source: "test", ID: strconv.Itoa(i + 1), Type: given.Type, Time: epoch.Add(given.At)}
		for _, name := range slices.Sorted(maps.Keys(given.Fields)) {
			e.Fields = append(e.Fields, event.Field{Name: name, Text: given.Fields[name]})
		}
		log.Write(append(e.JSON(), '\n'))
	}
	found := findings{xmltree.NewBuilder(xmltree.Unmetered)}
	found.Start(xmltree.Name{Local: "result"})
	if _, err := rules.Replay(space, rules.Options{}, event.Log{Name: "event", Data: strings.NewReader(log.String())}, found); err != nil {
		return nil, err
	}
	found.End()
	result, err := found.Fragment()
	return []byte(result.String()), err
}

type findings struct{ *xmltree.Builder }

func (f findings) Verdict(v *rules.Verdict) error {
	f.Start(xmltree.Name{Local: string(v.Outcome)})
	f.Attr(xmltree.Name{Local: "rule"}, v.Rule)
	f.Attr(xmltree.Name{Local: "at"}, v.Happened.Sub(epoch).String())
	f.Attr(xmltree.Name{Local: "witnesses"}, strings.Join(v.Witnesses, " "))
	return f.end(v.Bindings.ByName())
}

func (f findings) Action(a *rules.Action) error {
	f.Start(xmltree.Name{Local: "call"})
	f.Attr(xmltree.Name{Local: "service"}, a.Service)
	return f.end(a.Inputs)
}

func (f findings) end(children map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(children)) {
		f.Leaf(jsonxml.ElementName(name), children[name])
	}
	f.End()
	return f.Err()
}
