package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/service"
)

// implementation is a WIDL file that names a template.
type implementation struct {
	path       string
	operations []string
}

// addTemplate makes a failover service for each operation of a template.
func (l *loading) addTemplate(name string) error {
	files := l.templates[name]
	slices.SortStableFunc(files, func(a, b implementation) int {
		return cmp.Compare(filepath.Base(a.path), filepath.Base(b.path))
	})
	first := files[0]
	wanted := slices.Sorted(slices.Values(first.operations))
	for _, other := range files[1:] {
		if !slices.Equal(wanted, slices.Sorted(slices.Values(other.operations))) {
			return source.Start(other.path).Errorf("the template %s has the services %v here, but %v in %s",
				name, other.operations, first.operations, first.path)
		}
	}
	var problems []error
	for _, operation := range first.operations {
		problems = append(problems, l.addFailover(name, operation, files))
	}
	return errors.Join(problems...)
}

func (l *loading) addFailover(template, operation string, files []implementation) error {
	f := new(failover)
	for _, file := range files {
		f.sources = append(f.sources, reference{l.drafts[source.Name(file.path)+"."+operation]})
	}
	f.signature = f.sources[0].Signature()
	f.signature.Name = template + "." + operation

	var problems []error
	for i, s := range f.sources {
		f.signature.Safe = f.signature.Safe && s.Signature().Safe
		if field := disagreement(f.signature, s.Signature()); field != "" {
			problems = append(problems, source.Start(files[i].path).Errorf(
				"%s differs from the one in %s, which has the same template, in %s", operation, files[0].path, field))
		}
	}
	bind := func(env service.Environment) (guard.Kind, error) {
		for _, s := range f.sources {
			env.Lookup(s.Signature().Name) // which is how the load learns what a service calls
		}
		return f, nil
	}
	problems = append(problems, l.add(origin{kind: "template", path: files[0].path}, f.signature, bind))
	return errors.Join(problems...)
}

// disagreement names a field in which two signatures differ, or returns "".
func disagreement(a, b service.Signature) string {
	if name := differing(a.Inputs, b.Inputs); name != "" {
		return "the input " + name
	}
	if name := differing(a.Outputs, b.Outputs); name != "" {
		return "the output " + name
	}
	return ""
}

func differing(a, b []service.Field) string {
	for _, field := range slices.Concat(a, b) {
		named := func(f service.Field) bool { return f.Name == field.Name }
		i := slices.IndexFunc(a, named)
		j := slices.IndexFunc(b, named)
		if i < 0 || j < 0 || !sameField(a[i], b[j]) {
			return field.Name
		}
	}
	return ""
}

// sameField lets the parts of a field be in any order.
func sameField(a, b service.Field) bool {
	if differing(a.Fields, b.Fields) != "" {
		return false
	}
	a.Fields = nil
	b.Fields = nil
	return reflect.DeepEqual(types.Undescribed(a), types.Undescribed(b))
}

// failover tries its sources in order until one answers.
type failover struct {
	signature service.Signature
	sources   []service.Service
}

func (f *failover) Signature() service.Signature { return f.signature }

func (f *failover) Outline() *outline.Graph {
	var calls []string
	for i, s := range f.sources {
		name := s.Signature().Name
		if i > 0 {
			name = "or else " + name
		}
		calls = append(calls, name)
	}
	return outline.Single(f.signature.Name, calls...)
}

func (f *failover) Answer(ctx context.Context, call guard.Call) (reply service.Message, err error) {
	var failed []string
	for _, s := range f.sources {
		reply, err = s.Call(ctx, call.Message)
		if err == nil {
			reply.Degraded = slices.Concat(failed, reply.Degraded)
			return reply, nil
		}
		mayRepeat := backend.MayRepeat(ctx, f.signature.Safe) || errors.Is(err, backend.ErrNotSent)
		blamesCaller := fault.From(err).Status < http.StatusInternalServerError
		if !mayRepeat || blamesCaller || ctx.Err() != nil || errors.Is(err, limits.ErrPassed) {
			break
		}
		failed = append(failed, s.Signature().Name)
		if len(failed) < len(f.sources) {
			request.From(ctx).Supervisor.Report(ctx, slog.LevelWarn, "a source failed, and the next is tried", err)
		}
	}
	return reply, err
}
