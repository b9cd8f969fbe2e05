package usertest

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/xml/xpath"
)

// problems gathers the mistakes in a file, or the failures of a case, each with its place.
type problems struct {
	file *File
	errs []error
}

func (p *problems) add(at text, format string, args ...any) {
	p.errs = append(p.errs, p.file.place(at).Errorf(format, args...))
}

// check finds the mistakes in a case, and makes it ready to run.
func (c *Case) check(snapshot *catalog.Snapshot, found *problems) {
	switch {
	case c.Name.value == "":
		found.add(c.Name, "every case needs a name")
	case c.mixesKinds():
		found.add(c.Name, "a case of rules has rules, events and expect, and nothing of a call")
	case c.Contract != "" && c.Service != "":
		found.add(c.Name, "a case calls a service or a contract, not both")
	case c.Rules == "" && c.Contract != "" && c.checkContract(snapshot) != nil:
		found.add(c.Name, "%v", c.checkContract(snapshot))
	case c.Rules == "" && c.Contract == "" && snapshot != nil && snapshot.Lookup(c.Service) == nil:
		found.add(c.Name, "unknown service %s%s", c.Service, snapshot.Hint(c.Service))
	case len(c.Expect) == 0 && c.Status == 0 && len(c.Backends) == 0 && len(c.ReplyHeaders) == 0 && c.JSON.IsZero() && !c.Live:
		found.add(c.Name, "the case checks nothing; give it expect or status")
	}
	c.compileExpectations(found)
	c.prepareBackends(found)
	if c.Now.value != "" {
		var err error
		if c.now, err = time.Parse(time.RFC3339, c.Now.value); err != nil {
			found.add(c.Now, "now must be a time with a zone, such as 2026-01-31T09:30:00Z")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Inputs)) {
		if c.Inputs[name] == nil {
			found.add(c.Name, `the input %s has no value; write "" for an empty one`, name)
		}
	}
}

func (c *Case) checkContract(snapshot *catalog.Snapshot) error {
	switch {
	case snapshot != nil && snapshot.Contract(c.Contract) == nil:
		return snapshot.UnknownContract(c.Contract)
	case c.Body == "" || len(c.Inputs) > 0 || !c.JSON.IsZero() || c.Live:
		return errors.New("a case of a contract needs a body, and cannot have inputs, json or live")
	}
	return nil
}

// mixesKinds reports whether the case is neither wholly one of a call nor wholly one of rules.
func (c *Case) mixesKinds() bool {
	if c.Rules == "" {
		return len(c.Events) > 0
	}
	partsOfCall := len(c.Inputs) + len(c.Body) + len(c.Backends) + len(c.Degraded) + c.Status +
		len(c.Headers) + len(c.Placeholders) + len(c.ReplyHeaders) + len(c.Now.value)
	return len(c.Events) == 0 || partsOfCall > 0 || c.Live || !c.JSON.IsZero()
}

// compileExpectations keeps one for each of Expect, nil if it has a mistake, so that their indexes agree.
func (c *Case) compileExpectations(found *problems) {
	// Only the file's prefixes count. Those in a reply are the backend's to change.
	prefixes := xpath.Prefixes(func(prefix string) string { return found.file.Namespaces[prefix] })
	for _, expected := range c.Expect {
		x, err := xpath.Compile(expected.value, prefixes)
		c.expectations = append(c.expectations, x)
		if err != nil {
			found.add(expected, "%v", err)
		} else if !x.IsTest() {
			found.add(expected, "this is a string or a number, and not a test; compare it with something")
		}
	}
}

// prepareBackends reads the replies' files now, so that a missing one is a mistake with a place.
func (c *Case) prepareBackends(found *problems) {
	folder := filepath.Dir(found.file.Path)
	for _, b := range c.Backends {
		if b == nil || b.Request.value == "" {
			found.add(c.Name, "each of the backends needs its request")
			continue
		}
		if err := b.prepare(folder); err != nil {
			found.add(b.Request, "%v", err)
		}
	}
}
