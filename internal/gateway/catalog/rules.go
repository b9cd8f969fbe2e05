package catalog

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

func (l *loading) addRules(path string, source []byte) error {
	space, err := rules.Parse(path, source)
	if err == nil && l.spaces[space.Name] != nil {
		space, err = l.spaces[space.Name].With(space)
	}
	if err == nil {
		l.spaces[space.Name] = space
	}
	return err
}

// planEvents checks the rules against the services, and works out which of those to watch.
func (l *loading) planEvents() (err error) {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(l.spaces)) {
		for _, call := range l.spaces[name].Calls() {
			problems = append(problems, l.checkAction(call))
		}
		for _, doubt := range l.spaces[name].Doubts {
			l.Log.Warn(doubt.Error())
		}
		for _, mention := range l.spaces[name].Mentions() {
			l.doubt(mention)
		}
	}
	snapshot := l.Snapshot
	secretNames := map[string]bool{}
	for _, d := range l.drafts {
		for _, input := range d.signature.Inputs {
			if input.Secret {
				secretNames[strings.ToLower(input.Name)] = true
			}
		}
	}
	l.Events, err = l.Monitor.Plan(l.spaces, secretNames, func(name string) service.Service {
		if entry := snapshot.Lookup(name); entry != nil {
			return entry
		}
		return nil
	})
	return errors.Join(append(problems, err)...)
}

func (l *loading) checkAction(call rules.Call) error {
	d := l.drafts[call.Service]
	if d == nil {
		return &source.UnknownService{Place: call.Place, Name: call.Service}
	}
	for _, input := range (reference{d}).Signature().Inputs {
		if !input.Optional && !slices.Contains(call.Inputs, input.Name) {
			return call.Place.Errorf("%s needs the input %s, and this call gives only: %s", call.Service, input.Name, strings.Join(call.Inputs, ", "))
		}
	}
	return nil
}

// doubt only warns, because another system may post events of any type, with any fields.
func (l *loading) doubt(mention rules.Mention) {
	prefix, name, _ := strings.Cut(mention.Type, ".")
	if prefix == "AS" {
		name = name[:max(0, strings.LastIndexByte(name, '.'))]
	} else if prefix != "Q" && prefix != "R" {
		return
	}
	d := l.drafts[name]
	if d == nil {
		if hint := l.Hint(name); hint != "" && l.spaces[mention.Space] != nil {
			l.Log.Warn(mention.Place.Errorf("no service gives %s, so it can only be posted%s", mention.Type, hint).Error())
		}
		return
	}
	for _, field := range mention.Fields {
		_, isFixed := d.settings.Params[field]
		if isFixed || slices.ContainsFunc(d.signature.Inputs, func(f service.Field) bool { return f.Secret && f.Name == field }) {
			l.Log.Warn(mention.Place.Errorf("%s is a fixed or secret input of %s, so its events never have it", field, name).Error())
		}
	}
}

// HasRules reports whether any file is a rules file.
func (s *Snapshot) HasRules() bool { return len(s.spaces) > 0 }
