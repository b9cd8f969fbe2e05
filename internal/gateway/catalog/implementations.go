package catalog

import (
	"errors"

	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

// addImplementation adds a script that implements an operation.
func (l *loading) addImplementation(from origin, script *wsipl.Script, bind bindFunc) error {
	name := script.Signature().Name
	hasWarned := false
	implementing := func(env service.Environment) (guard.Kind, error) {
		bound, err := bind(env)
		if err != nil {
			return nil, err
		}
		if !hasWarned {
			hasWarned = true
			for _, warning := range bound.(interface{ Warnings() []error }).Warnings() {
				l.config.Log.Warn(warning.Error())
			}
		}
		return l.drafts[script.Implements()].Origin.Implementing(bound.(wsdl.Script)), nil
	}
	if err := l.add(from, script.Signature(), implementing); err != nil {
		return err
	}
	l.drafts[name].Implements = script.Implements()
	return nil
}

// describeImplementations gives such scripts their operations' signatures, which their callers need before
// anything is bound. It leaves an unknown operation for Bind to report.
func (l *loading) describeImplementations() error {
	var problems []error
	isBegun := map[string]bool{} // by the paths of WSDLs
	for _, d := range l.sortedDrafts() {
		operation := l.drafts[d.Implements]
		if operation == nil || operation.Kind != "wsdl" {
			continue
		}
		if other := l.drafts[operation.ImplementedBy]; other != nil {
			problems = append(problems, d.place.Errorf("%s is also implemented by %s", d.Implements, other.Path()))
		}
		operation.ImplementedBy = d.declared.Name
		d.declared = operation.Origin.Implemented(d.declared)
		d.Origin = operation.Origin.AsModel()
		d.keepFixed(operation)
		problems = append(problems, d.settings.checkParams(d.declared))
		isBegun[operation.Path()] = true
	}
	for _, d := range l.drafts {
		d.passesThrough = isBegun[d.Path()] && d.ImplementedBy == ""
	}
	return errors.Join(problems...)
}

// keepFixed gives a script the params of its operation. Otherwise implementing the operation
// would let clients set those inputs.
func (d *draft) keepFixed(operation *draft) {
	for _, input := range operation.declared.Inputs {
		value, isFixed := operation.settings.Params[input.Name]
		if _, hasOwn := d.settings.Params[input.Name]; isFixed && !hasOwn {
			d.settings.Params[input.Name] = value
		}
	}
}
