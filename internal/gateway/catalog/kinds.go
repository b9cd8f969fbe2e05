package catalog

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
	"github.com/weft/weft/wsipl"
)

// loaders read one file each, and are by its extension. A new kind of file needs a line here.
var loaders = map[string]func(l *loading, path string, data []byte) error{
	"wsipl": (*loading).addScript,
	"widl":  (*loading).addSite,
	"wsdl":  (*loading).addDescription,
	"sql":   (*loading).addQuery,
	"chain": (*loading).addChain,
	"rules": (*loading).addRules,
	// A WSDL reads its schemas itself. This line has them watched for changes.
	"xsd": func(*loading, string, []byte) error { return nil },
}

func kindOf(path string) string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")) }

func (l *loading) addScript(path string, data []byte) error {
	script, err := wsipl.Parse(path, data)
	if err != nil {
		return err
	}
	return l.add("wsipl", path, script.Signature(), func(env service.Environment) (guard.Kind, error) {
		bound, err := script.Bind(env)
		if err != nil {
			return nil, err
		}
		return guard.KindOf(bound), nil
	})
}

func (l *loading) addChain(path string, data []byte) error {
	parsed, err := chain.Parse(path, data)
	if err != nil {
		return err
	}
	for _, warning := range parsed.Warnings {
		l.config.Log.Warn(warning.Error())
	}
	host := l.config.Chains
	host.Observe = l.config.Metrics.observeHandler
	return l.add("chain", path, parsed.Signature(), func(env service.Environment) (guard.Kind, error) {
		return parsed.Bind(env, host)
	})
}

func (l *loading) addSite(path string, data []byte) error {
	site, err := widl.Parse(path, data)
	if err != nil {
		return err
	}
	for _, warning := range site.Warnings() {
		l.config.Log.Warn(warning.Error())
	}
	var problems []error
	implemented := implementation{path: path}
	for _, s := range site.Bind(l.environment()) {
		problems = append(problems, l.addBound("widl", path, guard.KindOf(s)))
		operation := strings.TrimPrefix(s.Signature().Name, source.Name(path)+".")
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

func (l *loading) addDescription(path string, data []byte) error {
	description, err := wsdl.Read(source.Name(path), wsdl.Document{Location: path, Data: data}, wsdl.FromFiles)
	if err != nil {
		return err
	}
	for _, warning := range description.Warnings {
		l.config.Log.Warn(warning.Error())
	}
	client := backend.NewClient(l.environment(), description.Addresses())
	for _, s := range description.Bind(client) {
		if err := l.addBound("wsdl", path, s); err != nil {
			return err
		}
	}
	return nil
}
