// Package usertest runs and records the cases that authors keep in *.test.yaml files.
package usertest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// File is one that has been read and checked.
type File struct {
	Path       string            `yaml:"-"`
	Service    string            `yaml:"service"`
	Namespaces map[string]string `yaml:"namespaces"`
	Cases      []*Case           `yaml:"cases"`
}

// Case is either a call of a service, or a log of events for a rules file.
type Case struct {
	Name     text              `yaml:"name"`
	Service  string            `yaml:"service,omitempty"`
	Inputs   map[string]values `yaml:"inputs,omitempty"`
	Body     string            `yaml:"body,omitempty"`
	Backends []*backendReply   `yaml:"backends,omitempty"`

	Rules  string      `yaml:"rules,omitempty"`
	Events []caseEvent `yaml:"events,omitempty"`

	Status   int      `yaml:"status,omitempty"`
	Degraded []string `yaml:"degraded,omitempty"`
	Expect   []text   `yaml:"expect,omitempty"`

	expectations []*xpath.Expr
}

type backendReply struct {
	// Request is "[METHOD] URL". In it, in Containing and in Sent, a * stands for anything.
	Request    text   `yaml:"request"`
	Containing string `yaml:"containing,omitempty"`
	Sent       string `yaml:"sent,omitempty"`
	// Times, unless zero, is how often it must be used.
	Times   int               `yaml:"times,omitempty"`
	Status  int               `yaml:"status,omitempty"`
	Type    string            `yaml:"type,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
	// Charset is the one that Body is sent in.
	Charset string `yaml:"charset,omitempty"`
	Body    string `yaml:"body,omitempty"`
	// SOAP is the inside of a Body, and File a path from the test's folder.
	SOAP string `yaml:"soap,omitempty"`
	File string `yaml:"file,omitempty"`
	// Unreachable refuses the connection.
	Unreachable bool `yaml:"unreachable,omitempty"`

	data []byte
}

type caseEvent struct {
	At     time.Duration     `yaml:"at"`
	Type   string            `yaml:"type"`
	Fields map[string]string `yaml:"fields"`
}

// text is a string that knows where it stands.
type text struct {
	value string
	at    xmltree.Position
}

func (t *text) UnmarshalYAML(n *yaml.Node) error {
	t.at = xmltree.Position{Line: n.Line, Column: n.Column}
	return n.Decode(&t.value)
}

func (t text) MarshalYAML() (any, error) { return t.value, nil }

// values is one, or a list. They are read as they are written, so 007 stays 007.
type values []string

func (v *values) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.SequenceNode {
		return n.Decode((*[]string)(v))
	}
	*v = values{""}
	return n.Decode(&(*v)[0])
}

func (v values) MarshalYAML() (any, error) {
	if len(v) == 1 {
		return v[0], nil
	}
	return []string(v), nil
}

func (f *File) place(t text) source.Place {
	return source.Place{Path: f.Path, Position: xmltree.Position{Line: max(1, t.at.Line), Column: max(1, t.at.Column)}}
}

// Read checks a file. A nil snapshot leaves the names of services unchecked.
func Read(path string, snapshot *catalog.Snapshot) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, snapshot)
}

func parse(path string, data []byte, snapshot *catalog.Snapshot) (*File, error) {
	f := &File{Path: path}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(f); err != nil && !errors.Is(err, io.EOF) {
		return nil, f.explain(err)
	}
	if len(f.Cases) == 0 || slices.Contains(f.Cases, nil) || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, source.Start(path).Errorf("a test file is one YAML document with a list of cases, none of them empty")
	}
	var problems []error
	for _, c := range f.Cases {
		problems = append(problems, f.check(c, snapshot)...)
	}
	return f, errors.Join(problems...)
}

var (
	yamlMessage  = regexp.MustCompile(`^\s*(?:yaml: )?(?:line (\d+): )?(.*?)(?: (?:into|in type) \S*usertest\.\S+)?$`)
	unknownField = regexp.MustCompile(`^field (.*) not found$`)
	fieldNames   = strings.Fields("service namespaces cases name inputs body backends rules events status degraded expect " +
		"request containing sent times type headers charset soap file unreachable at fields")
)

// explain gives the library's messages the form of ours.
func (f *File) explain(err error) error {
	messages := []string{err.Error()}
	if several, is := errors.AsType[*yaml.TypeError](err); is {
		messages = several.Errors
	}
	var problems []error
	for _, message := range messages {
		parts := yamlMessage.FindStringSubmatch(strings.Join(strings.Fields(message), " "))
		line, _ := strconv.Atoi(parts[1]) // it may have none
		if field := unknownField.FindStringSubmatch(parts[2]); field != nil {
			parts[2] = "unknown key " + field[1] + " here" + spelling.Hint(field[1], slices.Values(slices.DeleteFunc(slices.Clone(fieldNames), func(name string) bool { return name == field[1] })))
		}
		problems = append(problems, f.place(text{at: xmltree.Position{Line: line}}).Errorf("%s", parts[2]))
	}
	return errors.Join(problems...)
}

func (f *File) check(c *Case, snapshot *catalog.Snapshot) (problems []error) {
	errorf := func(at text, format string, args ...any) {
		problems = append(problems, f.place(at).Errorf(format, args...))
	}
	c.Service = cmp.Or(c.Service, f.Service, source.Name(source.Name(f.Path)))
	switch {
	case c.Name.value == "":
		errorf(c.Name, "every case needs a name")
	case c.Rules == "" && len(c.Events) > 0, c.Rules != "" && (len(c.Events) == 0 || len(c.Inputs)+len(c.Body)+len(c.Backends)+len(c.Degraded)+c.Status > 0):
		errorf(c.Name, "a case of rules has rules, events and expect, and nothing of a call")
	case c.Rules == "" && snapshot != nil && snapshot.Lookup(c.Service) == nil:
		errorf(c.Name, "unknown service %s%s", c.Service, snapshot.Hint(c.Service))
	case len(c.Expect) == 0 && c.Status == 0 && len(c.Backends) == 0:
		errorf(c.Name, "the case checks nothing; give it expect or status")
	}
	for _, expected := range c.Expect {
		x, err := xpath.Compile(expected.value, xpath.Prefixes(func(prefix string) string { return f.Namespaces[prefix] }))
		if c.expectations = append(c.expectations, x); err != nil {
			errorf(expected, "%v", err)
		} else if !x.IsTest() {
			errorf(expected, "this is a string or a number, and not a test; compare it with something")
		}
	}
	for _, b := range c.Backends {
		if b == nil || b.Request.value == "" {
			errorf(c.Name, "each of the backends needs its request")
		} else if err := b.prepare(filepath.Dir(f.Path)); err != nil {
			errorf(b.Request, "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Inputs)) {
		if c.Inputs[name] == nil {
			errorf(c.Name, `the input %s has no value; write "" for an empty one`, name)
		}
	}
	return problems
}
