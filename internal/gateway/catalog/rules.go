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

func compileRules(f *file, data []byte) (addFunc, error) {
	space, err := rules.Parse(f.path, data)
	if err != nil {
		return nil, err
	}
	return func(l *loading) error { return l.addRules(space) }, nil
}

// addRules adds a file's rules to their space, which may have several files.
func (l *loading) addRules(space *rules.Space) (err error) {
	if earlier := l.spaces[space.Name]; earlier != nil {
		space, err = earlier.With(space)
		if err != nil {
			return err
		}
	}
	l.spaces[space.Name] = space
	return nil
}

// planEvents checks the rules against the services, and works out which of those to watch.
func (l *loading) planEvents() (err error) {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(l.spaces)) {
		for _, call := range l.spaces[name].Calls() {
			problems = append(problems, l.checkAction(call))
		}
		for _, doubt := range l.spaces[name].Doubts {
			l.config.Log.Warn(doubt.Error())
		}
		for _, mention := range l.spaces[name].Mentions() {
			l.checkMention(mention)
		}
	}

	snapshot := l.Snapshot // not l, which the plan would keep alive
	lookup := func(name string) service.Service {
		if entry := snapshot.Lookup(name); entry != nil {
			return entry
		}
		return nil
	}
	l.Events, err = l.config.Monitor.Plan(l.spaces, l.secretInputs(), lookup)
	problems = append(problems, err)
	return errors.Join(problems...)
}

// secretInputs returns, in lower case, the names of the inputs that any service keeps secret.
func (l *loading) secretInputs() map[string]bool {
	names := map[string]bool{}
	for _, d := range l.drafts {
		for _, input := range d.declared.Inputs {
			if input.Secret {
				names[strings.ToLower(input.Name)] = true
			}
		}
	}
	return names
}

func (l *loading) checkAction(call rules.Call) error {
	d := l.drafts[call.Service]
	if d == nil {
		return &source.UnknownService{Place: call.Place, Name: call.Service}
	}
	for _, input := range (reference{d}).Signature().Inputs {
		if !input.Optional && !slices.Contains(call.Inputs, input.Name) {
			given := strings.Join(call.Inputs, ", ")
			return call.Place.Errorf("%s needs the input %s, and this call gives only: %s", call.Service, input.Name, given)
		}
	}
	return nil
}

// checkMention only warns, because another system may post events of any type, with any fields.
func (l *loading) checkMention(mention rules.Mention) {
	prefix, name, _ := strings.Cut(mention.Type, ".")
	if prefix == "AS" {
		name = name[:max(0, strings.LastIndexByte(name, '.'))]
	} else if prefix != "Q" && prefix != "R" {
		return
	}
	d := l.drafts[name]
	if d == nil {
		if hint := l.Hint(name); hint != "" && l.spaces[mention.Space] != nil {
			l.config.Log.Warn(mention.Place.Errorf("no service gives %s, so it can only be posted%s", mention.Type, hint).Error())
		}
		return
	}
	for _, field := range mention.Fields {
		_, isFixed := d.settings.Params[field]
		isSecret := slices.ContainsFunc(d.declared.Inputs, func(f service.Field) bool { return f.Secret && f.Name == field })
		if isFixed || isSecret {
			l.config.Log.Warn(mention.Place.Errorf("%s is a fixed or secret input of %s, so its events never have it", field, name).Error())
		}
	}
}

// HasRules reports whether any file is a rules file.
func (s *Snapshot) HasRules() bool { return len(s.spaces) > 0 }
