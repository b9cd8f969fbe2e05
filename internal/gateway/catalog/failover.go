package catalog

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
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
	slices.SortStableFunc(files, func(a, b implementation) int { return cmp.Compare(filepath.Base(a.path), filepath.Base(b.path)) })
	var (
		problems []error
		first    = files[0]
	)
	for _, other := range files[1:] {
		if !slices.Equal(slices.Sorted(slices.Values(first.operations)), slices.Sorted(slices.Values(other.operations))) {
			return source.Start(other.path).Errorf("the template %s has the services %v here, but %v in %s", name, other.operations, first.operations, first.path)
		}
	}
	for _, operation := range first.operations {
		f := &failover{}
		for _, file := range files {
			data := reference{l.drafts[source.Name(file.path)+"."+operation]}
			if f.sources = append(f.sources, data); len(f.sources) == 1 {
				f.signature = data.Signature()
			} else if field := disagreement(f.signature, data.Signature()); field != "" {
				problems = append(problems, source.Start(file.path).Errorf(
					"%s differs from the one in %s, which has the same template, in %s", operation, first.path, field))
			}
			f.signature.Safe = f.signature.Safe && data.Signature().Safe
		}
		f.signature.Name = name + "." + operation
		problems = append(problems, l.addBound("template", first.path, f))
	}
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
		i, j := slices.IndexFunc(a, named), slices.IndexFunc(b, named)
		if i < 0 || j < 0 || differing(a[i].Fields, b[j].Fields) != "" {
			return field.Name
		}
		left, right := a[i], b[j]
		if left.Fields, right.Fields = nil, nil; !reflect.DeepEqual(left, right) {
			return field.Name
		}
	}
	return ""
}

// failover tries its sources in order until one answers.
type failover struct {
	signature service.Signature
	sources   []service.Service
}

func (f *failover) Signature() service.Signature { return f.signature }

func (f *failover) Outline() *outline.Graph {
	var calls []string
	for i, source := range f.sources {
		calls = append(calls, map[bool]string{true: "or else "}[i > 0]+source.Signature().Name)
	}
	return outline.Single(f.signature.Name, calls...)
}

func (f *failover) Call(ctx context.Context, request service.Message) (reply service.Message, err error) {
	var failed []string
	for _, source := range f.sources {
		if reply, err = source.Call(ctx, request); err == nil {
			reply.Degraded = slices.Concat(failed, reply.Degraded)
			return reply, nil
		}
		mayRepeat := backend.MayRepeat(ctx, f.signature.Safe) || errors.Is(err, backend.ErrNotSent)
		if !mayRepeat || ctx.Err() != nil || fault.From(err).Status < http.StatusInternalServerError {
			break
		}
		failed = append(failed, source.Signature().Name)
	}
	return reply, err
}
