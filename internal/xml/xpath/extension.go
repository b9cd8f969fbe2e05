package xpath

// Extension is a function that the host language adds.
type Extension struct {
	MinArguments, MaxArguments int
	// Call must not keep the slice of arguments.
	Call func(frame Frame, arguments []Value) (Value, error)
	// Check, unless nil, finds mistakes at compile time. An argument is nil unless it is a constant.
	Check func(arguments []Value) error
	// CallAt, unless nil, is called in place of Call.
	CallAt func(frame Frame, at Focus, arguments []Value) (Value, error)
	// Index, unless nil, makes it a function like key(). Its first argument chooses an index of the
	// node's document, and its second has the values to find there.
	Index func(frame Frame, n Node, name Value) (*Index, error)

	// The rest let work be saved, and may be left out.
	Result Kind
	Reads  Reads
	// TakesStrings means that it asks an argument only for its string or its number.
	TakesStrings bool
	// IsIdentity means that it takes nodes, and gives a string that only the first of them has.
	IsIdentity bool

	isConditional bool
	added         *function
}

// Reads is what the value of an [Extension] depends on, beside its arguments.
type Reads uint8

// The first is the default, and covers the time or a host's state, but not the focus.
const (
	ReadsState Reads = iota
	ReadsNothing
	ReadsDocument // that of the context node
	ReadsNode     // the context node, if it is given no arguments
	ReadsEverything
)

// Added returns one of the functions that XPath 1.0 lacks and [Compile] has, for a host to
// offer under a prefix.
func Added(name string) (Extension, bool) {
	f, isAdded := addedFunctions[name]
	return Extension{added: &f}, isAdded
}

// IsStandard reports whether XPath 1.0 has a function, or it is current().
func IsStandard(name string) bool {
	_, is := standardFunctions[name]
	return is
}

// If is a function of a test and two branches. It evaluates only the branch that it takes.
var If = Extension{MinArguments: 3, MaxArguments: 3, isConditional: true}

// function adapts x.
func (x Extension) function() function {
	if x.added != nil {
		return *x.added
	}
	f := function{
		min:           x.MinArguments,
		max:           x.MaxArguments,
		result:        x.Result,
		onContext:     x.Reads == ReadsNode,
		readsRoot:     x.Reads == ReadsDocument,
		volatile:      x.Reads == ReadsState && !x.isConditional,
		isConditional: x.isConditional,
		isIdentity:    x.IsIdentity,
		onStrings:     x.TakesStrings,
		index:         x.Index,
		check:         x.Check,
		run:           x.run,
	}
	if x.Reads == ReadsEverything {
		f.needs = needsNode | needsPosition | needsSize
		f.volatile = true
	}
	return f
}

func (x *Extension) run(i invocation) (value Value) {
	var err error
	if x.CallAt != nil {
		value, err = x.CallAt(i.frame, Focus{Node: i.node, Position: i.position, Size: i.size}, i.args)
	} else {
		value, err = x.Call(i.frame, i.args)
	}
	if err != nil {
		return i.fail(err)
	}
	return value
}
