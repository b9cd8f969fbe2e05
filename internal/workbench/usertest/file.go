// Package usertest runs and records the cases that authors keep in *.test.yaml files.
//
// A case calls a service on a gateway of its own, whose backends are the replies that the case
// lists (backends.go), so no test reaches the network. Or it replays events against a rules file
// (rules.go). Either way the result is XML, which the case's XPath expectations are tested on.
// [Record] writes such a case from a live call.
//
// Start reading at [Case], which is the format, and then at [Run].
package usertest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// File is a test file that has been read and checked.
type File struct {
	Path string `yaml:"-"`
	// Service or Contract is for the cases that name neither. The default comes from the file's name.
	Service  string `yaml:"service"`
	Contract string `yaml:"contract"`
	// Namespaces are the prefixes that expectations may use.
	Namespaces map[string]string `yaml:"namespaces"`
	Cases      []*Case           `yaml:"cases"`
}

// Case is either a call of a service or a contract, or a log of events for a rules file.
type Case struct {
	Name     text              `yaml:"name"`
	Service  string            `yaml:"service,omitempty"`
	Contract string            `yaml:"contract,omitempty"`
	Inputs   map[string]values `yaml:"inputs,omitempty"`
	Body     string            `yaml:"body,omitempty"`
	// Headers are those of the client's request.
	Headers map[string]string `yaml:"headers,omitempty"`
	// Placeholders are those that Caddy would have set, such as http.auth.user.id.
	Placeholders map[string]string `yaml:"placeholders,omitempty"`
	// Now is the time that scripts see.
	Now text `yaml:"now,omitempty"`
	// Live means that test --live runs it against the real backends.
	Live bool `yaml:"live,omitempty"`
	// Unwrap is as on a route.
	Unwrap   bool            `yaml:"unwrap,omitempty"`
	Backends []*backendReply `yaml:"backends,omitempty"`

	// Rules is a path from the test's folder.
	Rules  string      `yaml:"rules,omitempty"`
	Events []caseEvent `yaml:"events,omitempty"`

	// These are what must come of it. A Status of zero means 200.
	Status       int            `yaml:"status,omitempty"`
	Degraded     []string       `yaml:"degraded,omitempty"`
	ReplyHeaders headerPatterns `yaml:"reply_headers,omitempty"`
	JSON         yaml.Node      `yaml:"json,omitempty"`
	Expect       []text         `yaml:"expect,omitempty"`

	now time.Time

	// expectations are those of Expect, compiled.
	expectations []*xpath.Expr
}

// backendReply is a request that a case expects, and the answer to it.
type backendReply struct {
	// Request is "[METHOD] URL". In it, in Containing and in Sent, a * stands for anything.
	Request text `yaml:"request"`
	// Containing is a part of the request's body, and Sent all of it.
	Containing  string         `yaml:"containing,omitempty"`
	Sent        string         `yaml:"sent,omitempty"`
	SentHeaders headerPatterns `yaml:"sent_headers,omitempty"`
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

	// data is the body as it is sent.
	data []byte
}

// caseEvent is an event in a case of rules. At counts from the start of the case.
type caseEvent struct {
	At     time.Duration     `yaml:"at"`
	Type   string            `yaml:"type"`
	Fields map[string]string `yaml:"fields"`
}

// text is a string that knows where it stands in its file, for the messages about it.
type text struct {
	value string
	at    xmltree.Position
}

func (t *text) UnmarshalYAML(n *yaml.Node) error {
	t.at = xmltree.Position{Line: n.Line, Column: n.Column}
	return n.Decode(&t.value)
}

// IsZero lets an empty one be left out of a file.
func (t text) IsZero() bool { return t.value == "" }

func (t text) MarshalYAML() (any, error) { return t.value, nil }

// values are an input's: one, or a list. They are read as they are written, so 007 stays 007.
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

// place returns where a text stands, or the start of the file for one that was left out.
func (f *File) place(t text) source.Place {
	position := xmltree.Position{Line: max(1, t.at.Line), Column: max(1, t.at.Column)}
	return source.Place{Path: f.Path, Position: position}
}

// Read checks a file. A nil snapshot leaves the names of services unchecked.
func Read(path string, snapshot *catalog.Snapshot) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, snapshot)
}

// parse returns the file even if its cases have mistakes. The error then has a line for each.
func parse(path string, data []byte, snapshot *catalog.Snapshot) (*File, error) {
	f := &File{Path: path}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	// A misspelt key would otherwise be a check that is silently never made.
	decoder.KnownFields(true)
	if err := decoder.Decode(f); err != nil && !errors.Is(err, io.EOF) {
		return nil, f.explain(err)
	}
	isOneDocument := errors.Is(decoder.Decode(new(yaml.Node)), io.EOF)
	if !isOneDocument || len(f.Cases) == 0 || slices.Contains(f.Cases, nil) {
		return nil, source.Start(path).Errorf("a test file is one YAML document with a list of cases, none of them empty")
	}

	found := &problems{file: f}
	for _, c := range f.Cases {
		if c.Service == "" && c.Contract == "" {
			c.Service, c.Contract = f.subject(snapshot)
		}
		c.check(snapshot, found)
	}
	return f, errors.Join(found.errs...)
}

// subject returns what the file's cases call unless they say otherwise.
func (f *File) subject(snapshot *catalog.Snapshot) (service, contract string) {
	if f.Service != "" || f.Contract != "" {
		return f.Service, f.Contract
	}
	named := trial.Trial{Service: source.Name(source.Name(f.Path))} // twice, for the two extensions of NAME.test.yaml
	if snapshot != nil {
		named = named.Resolved(snapshot)
	}
	return named.Service, named.Contract
}

var (
	// yamlMessage takes the line and the cause from a message, and drops the names of Go types.
	yamlMessage  = regexp.MustCompile(`^\s*(?:yaml: )?(?:line (\d+): )?(.*?)(?: (?:into|in type) \S*usertest\.\S+)?$`)
	unknownField = regexp.MustCompile(`^field (.*) not found$`)
	// fieldNames are the keys of all levels, for hints.
	fieldNames = strings.Fields("service contract namespaces cases name inputs body backends rules events status degraded expect " +
		"request containing sent times type headers charset soap file unreachable at fields placeholders now unwrap reply_headers sent_headers json live")
)

// explain gives the library's messages the form of ours.
func (f *File) explain(err error) error {
	messages := []string{err.Error()}
	if several, is := errors.AsType[*yaml.TypeError](err); is {
		messages = several.Errors
	}
	found := &problems{file: f}
	for _, message := range messages {
		oneLine := strings.Join(strings.Fields(message), " ")
		parts := yamlMessage.FindStringSubmatch(oneLine)
		line, _ := strconv.Atoi(parts[1]) // it may have none
		cause := parts[2]
		if field := unknownField.FindStringSubmatch(cause); field != nil {
			cause = unknownKey(field[1])
		}
		found.add(text{at: xmltree.Position{Line: line}}, "%s", cause)
	}
	return errors.Join(found.errs...)
}

// unknownKey never suggests the key itself, which may be a known one in the wrong place.
func unknownKey(key string) string {
	others := slices.DeleteFunc(slices.Clone(fieldNames), func(name string) bool { return name == key })
	return "unknown key " + key + " here" + spelling.Hint(key, slices.Values(others))
}
