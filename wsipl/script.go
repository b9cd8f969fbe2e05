// Package wsipl runs scripts in the Web Services Integration and Processing
// Language: graphs of tasks that call services and compose XML.
//
// [Parse] compiles a script, and [Script.Bind] makes it a service. The package
// does not need Caddy. The language is described in docs/reference/wsipl.md.
//
// Each task compiles to a block of instructions, and each variable to a numbered
// slot. A call of the service starts all the tasks at once, and each waits for
// the tasks that it includes. To read the source, start at compile in compile.go
// and at run.execute in run.go. Every instruction is listed in instructions.go.
package wsipl

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xslt"
	"github.com/weft/weft/service"
)

// Script is a compiled script. It never changes, and may be bound many times.
type Script struct {
	signature    service.Signature
	globals      []*assignment // in an order that they can be evaluated in
	tasks        []*task
	response     *task
	head         head
	inputs       []*inputVariable
	slots        int        // how many variables a frame holds
	origins      []*url.URL // written in the script, and so allowed
	serviceCalls []*serviceCall
	// like names the service whose outputs the script takes, or is empty.
	like         string
	likePlace    source.Place
	keepsCookies bool
	warnings     []error
	// unfinished is nil unless the script implements an operation, and has yet to be compiled with that.
	unfinished *unfinished
}

// Parse compiles a script. The path is not opened: it gives the service its name
// and appears in errors, each of which reads "path:line:column: cause". A schema
// or a stylesheet that the script names is read from the path's folder.
func Parse(path string, data []byte) (*Script, error) { return ParseWith(path, data, source.ReadFile) }

// ParseWith is Parse with another way to read the files that the script names. For a
// file that is not there, readFile must return an error that is [fs.ErrNotExist].
//
// A stylesheet may read only files under the path's folder, and under any other folders that are
// given. One whose name it works out as it runs comes from the disk, and not from readFile.
func ParseWith(path string, data []byte, readFile func(path string) ([]byte, error), folders ...string) (*Script, error) {
	file, err := source.Open(path, data)
	if err != nil {
		return nil, err
	}
	files := linked{
		schemas:     wsdl.NamedSchemas{Fetch: source.FromFiles(readFile)},
		stylesheets: xslt.Named{Files: xslt.Files{Folders: folders, Read: readFile}},
	}
	return compile(file, files, nil)
}

// Signature describes the script. Its Safe and its Outputs take no account of other
// services; those of the bound service do.
func (s *Script) Signature() service.Signature { return s.signature }

// Like names the service whose outputs come before the script's own, or is empty.
func (s *Script) Like() string { return s.like }

// Implements names the operation whose inputs and outputs the bound service has, or is empty.
func (s *Script) Implements() string {
	if s.unfinished == nil {
		return ""
	}
	return s.unfinished.operation
}

// Warnings lists what is likely to be a mistake, though the script can run.
func (s *Script) Warnings() []error { return s.warnings }

// outputs returns those of the bound service.
func (s *Script) outputs(env service.Environment) ([]service.Field, error) {
	if s.like == "" {
		return s.signature.Outputs, nil
	}
	model, err := findService(env, s.like, s.likePlace)
	if err != nil {
		return nil, err
	}
	taken := model.Signature().Outputs
	if len(taken) == 0 {
		return nil, s.likePlace.Errorf("%s declares no outputs for like to take", s.like)
	}
	for _, own := range s.signature.Outputs {
		if jsonxml.FieldNamed(taken, own.Name) != nil {
			return nil, s.likePlace.Errorf("%s has an output %s already", s.like, own.Name)
		}
	}
	return slices.Concat(taken, s.signature.Outputs), nil
}

// Bind returns the script as a service. It fails if the script calls a service
// that env does not have, or with params that do not match its inputs.
func (s *Script) Bind(env service.Environment) (service.Service, error) {
	if s.unfinished != nil {
		finished, err := s.unfinished.finish(env)
		if err != nil {
			return nil, err
		}
		return finished.Bind(env)
	}
	b := &bound{
		script:    s,
		signature: s.signature,
		client:    backend.NewClient(env, s.origins),
		callees:   map[*serviceCall]service.Service{},
	}
	outputs, err := s.outputs(env)
	b.signature.Outputs = outputs
	problems := []error{err}
	for _, call := range s.serviceCalls {
		callee, err := call.bind(env)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		b.callees[call] = callee
		b.signature.Safe = b.signature.Safe && callee.Signature().Safe
		// Its faults may come through, and its replies' statuses never do.
		for _, status := range callee.Signature().Statuses {
			if status >= http.StatusBadRequest {
				b.signature.Statuses = append(slices.Clip(b.signature.Statuses), status)
			}
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return guard.Standalone(b), nil
}

// findService returns the one that a script names at a place.
func findService(env service.Environment, name string, at source.Place) (service.Service, error) {
	var found service.Service
	if env.Lookup != nil {
		found = env.Lookup(name)
	}
	if found == nil {
		return nil, &source.UnknownService{Place: at, Name: name}
	}
	return found, nil
}

// bound is a script with the client and the services that it calls. It is a [guard.Kind].
type bound struct {
	script    *Script
	signature service.Signature
	client    *backend.Client
	callees   map[*serviceCall]service.Service
}

func (b *bound) Signature() service.Signature { return b.signature }

// Warnings has those too that show only once the script has its operation's signature.
func (b *bound) Warnings() []error { return b.script.warnings }

// ReportsAssignments tells the monitor that rules can watch the script's variables.
func (*bound) ReportsAssignments() {}

// Answer runs the script once. Package guard has checked the inputs, and will mask
// the secrets in an error.
func (b *bound) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	// A script that is called under a jar shares that.
	if b.script.keepsCookies && backend.JarOf(ctx) == nil {
		ctx = backend.WithJar(ctx, new(backend.Jar))
	}
	r, err := b.begin(ctx, call.Message.Header, call.Inputs)
	if err != nil {
		return service.Message{}, err
	}
	contents, err := r.execute(ctx)
	reply := r.head
	reply.Contents = service.Contents(contents)
	reply.Degraded = r.degraded.Names()
	return reply, err
}
