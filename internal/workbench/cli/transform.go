package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt"
)

// Transform is a run of one stylesheet on one file.
type Transform struct {
	Stylesheet string
	// File is "-" for standard input.
	File string
	// Params are each name=value.
	Params []string
	// ReadsDTD lets the file declare entities, as a message may not.
	ReadsDTD bool
	// Memory is in bytes. With no Timeout, it may take any time.
	Memory  int64
	Timeout time.Duration
}

// Run writes the result to out, and the stylesheet's messages to messages.
func (t Transform) Run(ctx context.Context, stdin io.Reader, out, messages io.Writer) error {
	files := xslt.Files{Anywhere: true, Read: source.ReadFile}
	data, err := os.ReadFile(t.Stylesheet)
	if err != nil {
		return err
	}
	stylesheet, err := xslt.Compile(filepath.Clean(t.Stylesheet), data, files)
	if err != nil {
		return err
	}
	in, err := t.input(stdin, files)
	if err != nil {
		return err
	}
	in.OnMessage = func(text string) { fmt.Fprintln(messages, strings.TrimSuffix(text, "\n")) }
	if in.Params, err = t.params(stylesheet, in.OnMessage); err != nil {
		return err
	}

	const forEver = 100 * 365 * 24 * time.Hour
	ctx, end := request.State{}.BeginAs(ctx, limits.Limits{Memory: t.Memory, Timeout: cmp.Or(t.Timeout, forEver)}, "the transformation")
	defer end()
	result, err := stylesheet.Transform(ctx, in)
	if err != nil {
		return withCause(err)
	}
	written, err := result.Bytes(request.From(ctx).Budget)
	if err != nil {
		return err
	}
	_, err = out.Write(written)
	return err
}

func (t Transform) input(stdin io.Reader, files xslt.Files) (in xslt.Input, err error) {
	var data []byte
	if t.File == "-" {
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(t.File)
	}
	if err != nil {
		return in, err
	}
	in.Path = t.File
	if t.ReadsDTD {
		file, err := source.OpenWithDTD(t.File, data, files.Fetch)
		if err != nil {
			return in, err
		}
		in.Children = xmltree.Inside(file.Root.Parent)
		in.DTD = file.DTD
		return in, nil
	}

	document, err := xmltree.Parse(data, "", xmltree.Limits{})
	if syntax, is := errors.AsType[*xmltree.SyntaxError](err); is {
		problem := source.Place{Path: t.File, Position: syntax.Position}.Errorf("%s", syntax.Message)
		if syntax.NeedsDTD || strings.HasPrefix(syntax.Message, "unknown entity") {
			problem.Message += "; if you trust the file, --dtd reads its DTD"
		}
		return in, problem
	}
	if err != nil {
		return in, err
	}
	in.Children = xmltree.Inside(document.Root.Parent)
	// It declares nothing that changes the document, but it may say which attributes are IDs.
	in.DTD = dtd.IDsOf(document.Text())
	return in, nil
}

// params only warns of an unknown name, since one command line may serve several stylesheets.
func (t Transform) params(stylesheet *xslt.Stylesheet, warn func(string)) (map[xmltree.Name]xpath.Value, error) {
	declared := stylesheet.Params()
	values := map[xmltree.Name]xpath.Value{}
	for _, argument := range t.Params {
		name, value, isPair := strings.Cut(argument, "=")
		if !isPair || xmltree.IllegalAt(value) >= 0 {
			return nil, fmt.Errorf("a param must be name=value, in text that XML can hold, and %q is not", argument)
		}
		i := slices.IndexFunc(declared, func(n xmltree.Name) bool { return n.Local == name })
		if i < 0 {
			warn("warning: " + stylesheet.NoParam(name).Error())
			continue
		}
		values[declared[i]] = xpath.String(value)
	}
	return values, nil
}
