package xpath

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Prefixes is the Names of an expression that has no variables and no added functions.
type Prefixes func(prefix string) (namespace string)

func (p Prefixes) Namespace(prefix string) string          { return p(prefix) }
func (Prefixes) Function(string, string) (Extension, bool) { return Extension{}, false }

func (Prefixes) Variable(name string) (int, error) {
	return 0, fmt.Errorf("there is no variable $%s", name)
}

// plainFrame is the Frame that goes with Prefixes.
type plainFrame struct{ limits xmltree.Limits }

func (plainFrame) Variable(int) Value       { return nil }
func (f plainFrame) Limits() xmltree.Limits { return f.limits }

// IsTest reports false if the value is a string or a number, which is seldom meant as true or false.
func (x *Expr) IsTest() bool { return kindOf(x.root) != KindString && kindOf(x.root) != KindNumber }

// Holds reports whether an expression that was compiled with [Prefixes] is true of a document.
func (x *Expr) Holds(ctx context.Context, document xmltree.Fragment, limits xmltree.Limits) (bool, error) {
	limits = limits.OrDefault()
	value, err := x.Eval(ctx, plainFrame{limits}, Focus{Node: LazyRoot(document), Position: 1, Size: 1})
	return err == nil && value.Boolean(), err
}
