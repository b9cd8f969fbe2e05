package widl

import (
	"reflect"
	"slices"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// describeAll works out the signatures, and leaves in the definition the services that can be called.
func (c *compiler) describeAll() {
	c.definition.operations = slices.DeleteFunc(c.definition.operations, (*operation).isStep)
	// A service takes on the inputs of its login, so those come first.
	for _, op := range c.definition.operations {
		if op.login == nil {
			c.describe(op)
		}
	}
	for _, op := range c.definition.operations {
		if op.login != nil {
			c.describe(op)
		}
	}
}

// describe works out an operation's signature from everything that a call of it
// can reach, and checks that those parts fit together.
func (c *compiler) describe(op *operation) {
	d := describer{compiler: c, root: op, visited: map[*binding]bool{}}
	op.signature.Safe = true
	for _, in := range op.inputs {
		if in.fixed == nil {
			d.addInput(in.Field)
		}
	}
	if op.login != nil {
		for _, field := range op.login.signature.Inputs {
			field.Secret = true
			d.addInput(field)
		}
		d.addStatuses(op.login.signature.Statuses...)
		if op.login.isStep() {
			c.Errorf(op.node, "the LOGIN service %s needs a URL", op.login.signature.Name)
		}
		if op.login.login != nil {
			c.Errorf(op.node, "the LOGIN service %s cannot have a LOGIN itself", op.login.signature.Name)
		}
	}
	var available []string
	for _, field := range op.signature.Inputs {
		available = append(available, field.Name)
	}
	d.operation(op, available)
}

// describer walks the services and bindings that a call of root can reach.
type describer struct {
	*compiler
	root    *operation
	visited map[*binding]bool
}

// addInput adds to root's signature. An input that a service shares with its login is listed
// once, by the stricter of the two declarations.
func (d *describer) addInput(declared service.Field) {
	signature := &d.root.signature
	i := slices.IndexFunc(signature.Inputs, func(f service.Field) bool { return f.Name == declared.Name })
	if i < 0 {
		i = len(signature.Inputs)
		signature.Inputs = append(signature.Inputs, declared)
	}
	field := &signature.Inputs[i]
	field.Secret = field.Secret || declared.Secret
	field.Optional = field.Optional && declared.Optional
}

// addStatuses adds those of conditions to root's signature. It ignores a zero.
func (d *describer) addStatuses(statuses ...int) {
	signature := &d.root.signature
	for _, status := range statuses {
		if at, has := slices.BinarySearch(signature.Statuses, status); !has && status != 0 {
			signature.Statuses = slices.Insert(signature.Statuses, at, status)
		}
	}
}

// operation follows op, given the names of the values that can fill its inputs.
func (d *describer) operation(op *operation, available []string) {
	if op.mayWrite() {
		d.root.signature.Safe = false
	}
	if op.login != nil && op.login != d.root.login {
		d.Errorf(d.root.node, "%s chains to %s, and so needs the same LOGIN", d.root.signature.Name, op.signature.Name)
	}
	for _, in := range op.inputs {
		d.root.reads = append(d.root.reads, in.Name)
		switch {
		case in.fixed != nil, slices.Contains(available, in.Name):
		case op.isStep(): // a caller gives the fields of all a wizard's pages at once
			d.addInput(in.Field)
			available = append(slices.Clip(available), in.Name)
		case !in.Optional:
			d.Errorf(d.root.node, "%s chains to %s, but has no input or output named %s for it",
				d.root.signature.Name, op.signature.Name, in.Name)
		}
	}
	d.binding(op.output, available, nil)
}

// binding follows b and its alternatives. rebinds are the bindings that handed the page on
// to b. Only a binding that ends a chain gives outputs.
func (d *describer) binding(b *binding, available []string, rebinds []*binding) {
	if slices.Contains(rebinds, b) {
		d.Errorf(b.node, "REBIND leads back to this binding")
	}
	if d.visited[b] {
		return
	}
	d.visited[b] = true
	for _, cond := range b.conditions {
		d.addStatuses(cond.status)
	}
	for _, other := range b.alternatives() {
		d.binding(other, available, append(rebinds, b))
	}
	if next := b.chain(); next != nil {
		for _, v := range b.variables {
			available = append(slices.Clip(available), v.name)
		}
		d.operation(next, available)
		return
	}
	d.addOutputs(b)
}

// addOutputs puts a binding's outputs before those of its alternatives.
func (d *describer) addOutputs(b *binding) {
	own := fieldsOf(b.variables)
	for _, other := range d.root.signature.Outputs {
		i := slices.IndexFunc(own, func(f service.Field) bool { return f.Name == other.Name })
		if i < 0 {
			own = append(own, other)
		} else if !reflect.DeepEqual(types.Undescribed(own[i]), types.Undescribed(other)) {
			d.Errorf(b.node, "%s has another type in a binding that can stand in for this one", other.Name)
		}
	}
	d.root.signature.Outputs = own
}

// fieldsOf describes variables as the outputs of a signature.
func fieldsOf(variables []*variable) (fields []service.Field) {
	for _, v := range variables {
		field := service.Field{Name: v.name, Description: v.comment, Type: v.format.Type, Repeated: v.depth > 0, Fields: fieldsOf(v.fields)}
		if v.depth == 2 {
			field.Fields = []service.Field{{Name: "item", Type: field.Type, Repeated: true, Inline: true}}
		}
		fields = append(fields, field)
	}
	return fields
}
