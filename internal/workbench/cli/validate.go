package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/validate"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Validate writes a verdict for each file to out, and its findings to findings. It fails if any file is not valid.
func Validate(ctx context.Context, out, findings io.Writer, schemaPath string, paths []string) error {
	data, err := os.ReadFile(schemaPath)
	if err != nil {
		return err
	}
	set, err := wsdl.ReadSchemas(source.Document{Location: schemaPath, Data: data}, source.FromFiles(source.ReadFile))
	if err != nil {
		return err
	}
	invalid := 0
	for _, path := range paths {
		verdict := "valid"
		if err := validateFile(ctx, set, path); err != nil {
			fmt.Fprintln(findings, err)
			verdict = "invalid"
			invalid++
		}
		fmt.Fprintf(out, "%s: %s\n", path, verdict)
	}
	if invalid > 0 {
		return fmt.Errorf("%d of %d files are invalid", invalid, len(paths))
	}
	return nil
}

// validateFile returns an error with a line for each finding.
func validateFile(ctx context.Context, set *schema.Set, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	document, err := xmltree.Skim(data, "", xmltree.Limits{}, nil)
	if syntax, is := errors.AsType[*xmltree.SyntaxError](err); is {
		return source.Place{Path: path, Position: syntax.Position}.Errorf("%s", syntax.Message)
	}
	if err != nil {
		return err
	}
	content, err := contentToValidate(set, document)
	if err != nil {
		return source.Start(path).Errorf("%v", err)
	}
	findings, err := validate.Schema{Set: set}.Check(ctx, content, xmltree.Unmetered)
	if err != nil {
		return source.Start(path).Errorf("%v", err)
	}
	var lines []error
	for _, f := range findings {
		place := source.Place{Path: path, Position: document.PositionOf(f.Order)}
		lines = append(lines, place.Errorf("%s", f.WithoutSecret(nil)))
	}
	return errors.Join(lines...)
}

// contentToValidate returns the body of a SOAP message, unless the schema is about envelopes, and the root of anything else.
func contentToValidate(set *schema.Set, document *xmltree.Document) (xmltree.Fragment, error) {
	root := document.Root
	if envelope.VersionOf(root) == "" || set.Element(root.NamespaceURI, root.Data) != nil {
		return document.Fragment(), nil
	}
	built, err := document.Built()
	if err != nil {
		return xmltree.Fragment{}, err
	}
	m, err := soap.Whole(built.Root)
	return m.Body, err
}
