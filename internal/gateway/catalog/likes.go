package catalog

import (
	"errors"
	"maps"
	"slices"
)

// describeLikes gives the scripts that are like other services their outputs. That cannot wait
// for them to be bound, since queries need those outputs first.
func (l *loading) describeLikes() error {
	var problems []error
	names := slices.Sorted(maps.Keys(l.likes))
	for _, name := range names {
		if d := l.drafts[name]; d != nil && l.isLikeItself(name) {
			problems = append(problems, d.place.Errorf("like leads from %s back to itself", name))
		}
	}
	for _, name := range names {
		l.describeLike(name)
	}
	return errors.Join(problems...)
}

func (l *loading) isLikeItself(name string) bool {
	model := l.likes[name]
	for range l.likes {
		if model == name {
			return true
		}
		model = l.likes[model]
	}
	return false
}

// describeLike does nothing for any other service. An unknown model is left for Bind to report.
func (l *loading) describeLike(name string) {
	model, isLike := l.likes[name]
	delete(l.likes, name)
	if !isLike || l.drafts[name] == nil || l.drafts[model] == nil {
		return
	}
	l.describeLike(model)
	if l.queries[model] != nil {
		l.describeQuery(model)
	}
	d := l.drafts[name]
	d.declared.Outputs = slices.Concat(l.drafts[model].declared.Outputs, d.declared.Outputs)
	d.Origin = l.drafts[model].Origin.AsModel()
}
