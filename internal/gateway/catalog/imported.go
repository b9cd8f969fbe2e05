package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/source"
)

func compileDescription(f *file, data []byte) (addFunc, error) {
	description, err := wsdl.Read(source.Name(f.path), source.Document{Location: f.path, Data: data}, source.FromFiles(f.read))
	if err != nil {
		return nil, err
	}
	return func(l *loading) error { return l.addDescription(f.origin(), description) }, nil
}

func (l *loading) addDescription(from origin, description *wsdl.Description) error {
	for _, warning := range description.Warnings {
		l.config.Log.Warn(warning.Error())
	}
	if description.Len() > 0 {
		l.addContract(source.Name(from.path), description)
	}
	client := backend.NewClient(l.config.environment(), description.Addresses())
	for _, s := range description.Bind(client) {
		name := s.Signature().Name
		s, err := wsdl.Validating(s, valueOr(settingsFor(l.config.Settings, name).Validate, wsdl.Validation{}))
		if err != nil {
			return fmt.Errorf("%w\n%w", err, source.Start(from.path).Errorf("so %s cannot have the setting validate", name))
		}
		if err := l.addBound(from, s); err != nil {
			return err
		}
		l.drafts[name].Origin = wsdl.OriginOf(s)
	}
	return nil
}

// checkIdleSettings refuses a block whose validate or wss would check nothing, as its author must think that it does.
func (l *loading) checkIdleSettings() error {
	var problems []error
	for _, block := range l.config.Settings {
		patterns := strings.Join(block.Patterns, " ")
		validates := valueOr(block.Validate, wsdl.Validation{}) != wsdl.Validation{}
		if validates && l.matchesOnlyOtherKinds(block.Patterns, "wsdl") {
			const message = "service %s: validate is for the operations of a WSDL; a script has wsipl:validate, and a chain the address schema:FILE"
			problems = append(problems, fmt.Errorf(message, patterns))
		}
		secures := valueOr(block.WSS, wss.Policy{}) != wss.Policy{}
		if secures && l.matchesOnlyOtherKinds(block.Patterns, "wsdl", "wsipl") {
			const message = "service %s: wss is for the operations of a WSDL, and for the SOAP calls that a script makes itself"
			problems = append(problems, fmt.Errorf(message, patterns))
		}
	}
	return errors.Join(problems...)
}

// matchesOnlyOtherKinds is false while a file is broken, since that may hold the service that was meant.
func (l *loading) matchesOnlyOtherKinds(patterns []string, kinds ...string) bool {
	names := l.Match(patterns...)
	isOfKind := func(name string) bool { return slices.Contains(kinds, l.entries[name].Kind) }
	return len(names) > 0 && len(l.broken) == 0 && !slices.ContainsFunc(names, isOfKind)
}
