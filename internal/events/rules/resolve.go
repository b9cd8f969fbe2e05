package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/spelling"
)

// binding is a compiled argument. It gives a field's value to a variable, or compares it with a literal.
type binding struct {
	field string
	// parameter is the field's slot in the scope of a named event or a fluent.
	parameter int
	// slot is the variable's, or noSlot if the field must equal the literal.
	slot    int
	literal string
}

const noSlot = -1

func (b binding) isVariable() bool { return b.slot != noSlot }

// builtInPrefixes start the types of the events that Weft makes itself.
var builtInPrefixes = []string{"Q", "R", "AS"}

// reference resolves a leaf of a pattern, which names a type or a named event.
func (c *compiler) reference(p *plan) {
	defined := c.events[p.name.text]
	if defined != nil && !p.name.quoted && p.space.text == "" {
		c.referToEvent(p, defined)
	} else if c.checkTypeName(p.name) {
		c.referToType(p)
	}
	for _, b := range p.bindings {
		if b.isVariable() {
			p.shapes[0].bound |= 1 << b.slot
		}
	}
}

func (c *compiler) referToEvent(p *plan, defined *eventStatement) {
	p.defined = c.namedEvent(defined, p.name.at)
	arguments := p.arguments
	if arguments == nil {
		// With no brackets, each parameter binds the variable of its own name.
		for _, parameter := range defined.parameters {
			parameter.at = p.name.at
			arguments = append(arguments, argument{field: parameter, value: parameter})
		}
	}
	p.bindings = c.bind(arguments, p.scope, p.name, defined.parameters)
}

func (c *compiler) referToType(p *plan) {
	p.typeName = TypeName{Space: c.space.Name, Type: p.name.text}
	if p.space.text != "" {
		p.typeName.Space = c.spaceName(p.space)
	}
	fmt.Fprintf(&c.canonical, "%q/%q", p.typeName.Space, p.typeName.Type)
	c.space.mentions[p.pattern] = p.typeName
	c.types = append(c.types, p.typeName.Type)
	p.bindings = c.bind(p.arguments, p.scope, word{}, nil)
}

// checkTypeName reports whether a name can be that of a type, and complains if not. Types are not
// declared, so a misspelt name would never match. That is why a type must have a dot or quotes.
func (c *compiler) checkTypeName(name word) bool {
	prefix, _, dotted := strings.Cut(name.text, ".")
	upper := strings.ToUpper(prefix)
	switch {
	case name.quoted && name.text == "":
		c.errorf(name.at, "a type cannot be empty")
	case name.quoted:
		return true
	case c.fluents[name.text] != nil:
		c.errorf(name.at, "%s is a fluent, which a rule can require, and not an event", name.text)
	case !dotted:
		hint := spelling.Hint(name.text, maps.Keys(c.events))
		if hint == "" {
			hint = "; a type has a dot, as in Q." + name.text + ", or is in quotes"
		}
		c.errorf(name.at, "unknown event %s%s", name.text, hint)
	case prefix != upper && slices.Contains(builtInPrefixes, upper):
		c.errorf(name.at, "write %s in capitals, or put the type in quotes if it is meant as it is", upper)
	default:
		return true
	}
	return false
}

// namedEvent compiles a named event in a scope of its own. It returns nil if the event contains itself.
func (c *compiler) namedEvent(e *eventStatement, use position) *plan {
	s := c.scopeOf(e.parameters)
	if slices.Contains(c.expanding, e) {
		c.errorf(use, "the event %s is defined by itself", e.name.text)
		return nil
	}
	c.expanding = append(c.expanding, e)
	p := c.closedPlan(e.pattern, s)
	c.expanding = c.expanding[:len(c.expanding)-1]
	c.checkParameters(e.parameters, p)
	return p
}

// scopeOf returns a new scope whose first slots are the parameters.
func (c *compiler) scopeOf(parameters []word) *scope {
	s := new(scope)
	for i, parameter := range parameters {
		fmt.Fprintf(&c.canonical, "%q", parameter.text)
		slot, err := s.slot(parameter.text)
		if err != nil {
			c.errorf(parameter.at, "%v", err)
			break
		}
		if slot != i {
			c.errorf(parameter.at, "%s is listed twice", parameter.text)
			break
		}
	}
	return s
}

// checkParameters makes sure that every occurrence of the plan binds them all.
func (c *compiler) checkParameters(parameters []word, p *plan) {
	bound := alwaysBound(p.shapes)
	for _, parameter := range parameters {
		slot := slices.Index(p.scope.variables, parameter.text)
		if slot >= 0 && !bound.has(slot) && c.isSound() {
			c.reportUnbound(parameter.at, p.scope, slot, p.shapes)
		}
	}
}

// bind compiles arguments. If they have an owner, which is a named event or a fluent, their
// fields must be among its parameters. A type has no owner, and may have any fields.
func (c *compiler) bind(arguments []argument, s *scope, owner word, parameters []word) []binding {
	names := make([]string, len(parameters))
	for i, parameter := range parameters {
		names[i] = parameter.text
	}

	var bindings []binding
	for _, a := range arguments {
		field := a.field.text
		value := a.value.text
		fmt.Fprintf(&c.canonical, "%q:%q,%t", field, value, a.isLiteral)
		b := binding{field: field, parameter: slices.Index(names, field), slot: noSlot, literal: value}
		var err error
		if !a.isLiteral {
			b.slot, err = s.slot(value)
		}

		switch {
		case owner.text != "" && b.parameter < 0:
			c.errorf(a.field.at, "%s has no field %s; it has (%s), and field: variable renames one",
				owner.text, field, strings.Join(names, ", "))
		case err != nil:
			c.errorf(a.value.at, "%v", err)
		case a.isLiteral:
			// It binds nothing.
		case field == "outcome" && (value == "ok" || value == "fault"):
			c.errorf(a.value.at, "this would name a variable %s; to test the outcome, write %q", value, value)
		case s.private.has(b.slot):
			c.errorf(a.value.at,
				"%s joins nothing here, since its other use is in an event that neg forbids or that ends a periodic", value)
		default:
			s.bound |= 1 << b.slot
		}
		bindings = append(bindings, b)
	}
	return bindings
}
