package catalog

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xslt"
	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
	"github.com/weft/weft/wsipl"
)

// compiler reads one kind of file, and returns what adds its services to a load.
type compiler func(f *file, data []byte) (addFunc, error)

type addFunc func(*loading) error

// compilers are by the file's extension. A new kind of file needs a line here.
var compilers = map[string]compiler{
	"wsipl": compileScript,
	"widl":  compileSite,
	"wsdl":  compileDescription,
	"sql":   compileQuery,
	"chain": compileChain,
	"rules": compileRules,
}

func kindOf(path string) string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")) }

// origin returns what the file is to the services that it defines.
func (f *file) origin() origin {
	return origin{kind: kindOf(f.path), path: f.path, version: f.version()}
}

func compileScript(f *file, data []byte) (addFunc, error) {
	script, err := wsipl.ParseWith(f.path, data, f.read, f.folders...)
	if err != nil {
		return nil, err
	}
	bind := func(env service.Environment) (guard.Kind, error) {
		bound, err := script.Bind(env)
		if err != nil {
			return nil, err
		}
		return guard.KindOf(bound), nil
	}
	return func(l *loading) error {
		if script.Implements() != "" {
			return l.addImplementation(f.origin(), script, bind)
		}
		for _, warning := range script.Warnings() {
			l.config.Log.Warn(warning.Error())
		}
		if script.Like() != "" {
			l.likes[script.Signature().Name] = script.Like()
		}
		return l.add(f.origin(), script.Signature(), bind)
	}, nil
}

func compileChain(f *file, data []byte) (addFunc, error) {
	parsed, err := chain.Parse(f.path, data, xslt.Files{Folders: f.folders, Read: f.read})
	if err != nil {
		return nil, err
	}
	return func(l *loading) error { return l.addChain(f.origin(), parsed) }, nil
}

func (l *loading) addChain(from origin, parsed *chain.Chain) error {
	for _, warning := range parsed.Warnings {
		l.config.Log.Warn(warning.Error())
	}
	host := l.config.Chains
	host.Observe = l.config.Metrics.observeHandler
	return l.add(from, parsed.Signature(), func(env service.Environment) (guard.Kind, error) {
		return parsed.Bind(env, host)
	})
}

func compileSite(f *file, data []byte) (addFunc, error) {
	site, err := widl.Parse(f.path, data)
	if err != nil {
		return nil, err
	}
	return func(l *loading) error { return l.addSite(f.origin(), site) }, nil
}

func (l *loading) addSite(from origin, site *widl.Definition) error {
	for _, warning := range site.Warnings() {
		l.config.Log.Warn(warning.Error())
	}
	var problems []error
	implemented := implementation{path: from.path}
	for _, s := range site.Bind(l.config.environment()) {
		problems = append(problems, l.addBound(from, guard.KindOf(s)))
		operation := strings.TrimPrefix(s.Signature().Name, source.Name(from.path)+".")
		implemented.operations = append(implemented.operations, operation)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if name := site.Template(); name != "" {
		l.templates[name] = append(l.templates[name], implemented)
	}
	return nil
}
