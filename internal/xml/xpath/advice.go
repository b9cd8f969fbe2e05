package xpath

import (
	"fmt"

	"github.com/weft/weft/internal/request"
)

// advise tells an author who is watching about the commonest mistake: a name that has
// selected nothing, but would in another namespace.
func (s *step) advise(e *evaluation, from NodeSet) {
	if s.test.local == "" || s.test.anyNamespace || !e.isWatched() {
		return
	}
	loose := step{axis: s.axis, test: s.test}
	if len(loose.fromAll(e, from, true)) > 0 {
		return // its predicates are why
	}
	loose.test.anyNamespace = true
	for _, n := range loose.fromAll(e, from, true) {
		name := s.test.local
		remedy := "write it with no prefix"
		if found := n.Name().Namespace; found != "" {
			remedy = fmt.Sprintf("declare xmlns:p=%q, and write p:%s", found, name)
		}
		e.recorder.Advise(e.ctx, fmt.Sprintf("in %q, %s selects nothing in %s, but would in %s; %s",
			e.expr.source, name, describeNamespace(s.test.namespace), describeNamespace(n.Name().Namespace), remedy))
	}
}

func describeNamespace(namespace string) string {
	if namespace == "" {
		return "no namespace"
	}
	return "the namespace " + namespace
}

// isWatched reports whether there is anybody to advise.
func (e *evaluation) isWatched() bool {
	if !e.lookedForRecorder {
		state, _ := request.Lookup(e.ctx) // an expression may be evaluated outside a request
		e.recorder = state.Recorder
		e.lookedForRecorder = true
	}
	return e.recorder != nil
}
