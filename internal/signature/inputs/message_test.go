package inputs

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func TestADocumentIsBuiltOnlyIfItsFieldIsChecked(t *testing.T) {
	text := `<data><namevaluepair name="n">1</namevaluepair><document name="d">` + strings.Repeat("<a>secret-text</a>", 30_000) + `</document></data>`
	for _, c := range []struct {
		field   service.Field
		isBuilt bool
	}{
		{field: service.Field{Name: "n", Type: service.Int}},
		{field: service.Field{Name: "d", Type: service.Document}},
		{field: service.Field{Name: "d", Type: service.Document, Secret: true}, isBuilt: true},
	} {
		// There is room for the text several times, but not for its tree.
		ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Memory: int64(8 * len(text))})
		defer cancel()
		budget := request.From(ctx).Budget
		document, err := xmltree.Skim([]byte(text), "", budget.XML(), nil)
		if err != nil {
			t.Fatal(err)
		}
		sent, readErr := Read(service.Contents(document.Fragment()))
		contents, contentsErr := sent.Contents(budget)
		given, err := Read(contents)
		if err := errors.Join(readErr, contentsErr, err); err != nil || contents.String() != text {
			t.Fatalf("%v: %.100s", err, contents)
		}
		if _, err := given.Check(ctx, []service.Field{c.field}); errors.Is(err, limits.ErrPassed) != c.isBuilt {
			t.Errorf("%+v: %v", c.field, err)
		}
	}
}

func TestAQualifiedNameKeepsItsNamespace(t *testing.T) {
	document, err := xmltree.ParseString(`<op xmlns:z="urn:z"><code>z:a</code><note>see z:a</note></op>`, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	var given List
	for n := range xmltree.Elements(document.Root) {
		given = append(given, FromElement(n, nil))
	}
	contents, err := given.Contents(xmltree.Unmetered)
	const want = `<data><namevaluepair name="code" xmlns:z="urn:z">z:a</namevaluepair><namevaluepair name="note">see z:a</namevaluepair></data>`
	if err != nil || contents.String() != want {
		t.Errorf("got %s, %v", contents, err)
	}
}
