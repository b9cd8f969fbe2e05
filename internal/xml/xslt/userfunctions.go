package xslt

import (
	"cmp"
	"errors"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// namespaceFunctions is that of EXSLT's func:function and func:result.
const namespaceFunctions = "http://exslt.org/functions"

// userFunction is one that a stylesheet declares.
type userFunction struct {
	template
	params []int // their ids, in order
}

func (c *compiler) declareFunction(d declaration) func() {
	written := c.required(d.Node, "name")
	called := c.name(written)
	if called.Local != "" && called.Namespace == "" {
		c.ValueErrorf(written, 0, "the name of a function needs a prefix")
		return nil
	}
	f := &userFunction{template: template{title: "the function " + written.Text, site: c.site(d.Node)}}
	c.claim(d, "function", called)
	c.functions[called] = f
	params, _ := c.leading(c.content(d.Node), "param")
	for _, n := range params {
		f.params = append(f.params, c.paramID(c.name(optional(n, "name"))))
	}
	return func() {
		c.startTemplate(&f.template)
		f.body = c.bodyWithParams(d.Node)
	}
}

func (f *userFunction) extension() xpath.Extension {
	return xpath.Extension{MaxArguments: len(f.params), Reads: xpath.ReadsEverything, CallAt: f.call}
}

func (f *userFunction) call(frame xpath.Frame, at focus, values []xpath.Value) (xpath.Value, error) {
	r := frame.(*run)
	arguments := make([]argument, len(values))
	for i, value := range values {
		arguments[i] = argument{id: f.params[i], value: value}
	}
	outer := r.out
	r.out = newResult(&r.memory, nil)
	defer func() { r.out = outer }()

	var returned xpath.Value
	var carried int
	held := r.values.spent
	err := r.inFrame(&f.template, func() error {
		r.frame.arguments = arguments
		if err := cmp.Or(r.values.Spend(2*frameSize), f.body.run(r, at)); err != nil {
			return err
		}
		if r.out.account.spent > 0 {
			return errors.New("a function may write nothing outside its func:result")
		}
		returned = r.frame.returned
		carried = r.frame.carried
		return nil
	})
	r.values.releaseTo(held)
	if returned == nil {
		returned = xpath.String("")
	}
	return returned, cmp.Or(err, r.values.Spend(carried))
}

// functionResult is func:result.
type functionResult struct{ value valueSource }

func (c *compiler) functionResult(n *xmltree.Node) instruction {
	top := n
	for xmltree.IsElement(top.Parent) && top.Parent != c.Root {
		top = top.Parent
	}
	if top.NamespaceURI != namespaceFunctions {
		c.Errorf(n, "%s must stand in a function", xmltree.NameOf(n))
	}
	return &functionResult{value: c.valueSource(n)}
}

func (f *functionResult) run(r *run, at focus) error {
	returned, err := f.value.eval(r, at)
	if err == nil && r.frame.returned != nil {
		return errors.New("a function has given a second result")
	}
	r.frame.returned = returned
	r.frame.carried = r.outliving(xpath.Footprint(returned))
	return err
}
