package validate

import (
	"context"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Enforce is Check within a request. Its error is a fault with that status if the XML is not valid.
// The subject names the XML, as in "the request".
func (s Schema) Enforce(ctx context.Context, xml xmltree.Fragment, status int, subject string) error {
	ctx, refund := request.Scratch(ctx)
	defer refund()
	state := request.From(ctx)
	findings, err := s.Check(ctx, xml, state.Budget)
	switch {
	case ctx.Err() != nil:
		return fault.Ended(ctx)
	case err != nil:
		const message = "%s cannot be validated, because of a flaw in its schema"
		return fault.Or(err, fault.Because(err, fault.New(http.StatusInternalServerError, message, subject)))
	case len(findings) == 0:
		return nil
	}

	var lines []string
	for i := range findings {
		findings[i] = findings[i].WithoutSecret(state.Secrets)
		lines = append(lines, findings[i].String())
	}
	state.Recorder.Findings(ctx, lines)
	f := fault.New(status, "%s is not valid: %s", subject, strings.Join(lines, "; "))
	f.Detail = detailOf(findings)
	return f
}

// WithoutSecret masks the value if the set, which may be nil, has it, or if it stands under a name such as password.
func (f Finding) WithoutSecret(set *secrets.Set) Finding {
	if f.HasValue && (secrets.IsNamedLikeOne(f.Path) || set.AreIn(f.Value)) {
		f.Value = secrets.Masked
	}
	return f
}

// detailOf has the findings for a program to read.
func detailOf(findings []Finding) service.Contents {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	for _, f := range findings {
		b.Start(xmltree.Name{Local: "finding"})
		b.Note(jsonxml.NotesFor(false, true))
		b.Leaf("path", f.Path)
		b.Leaf("rule", f.Rule)
		if f.HasValue {
			b.Leaf("value", shortened(f.Value))
		}
		b.End()
	}
	detail, _ := b.Fragment() // nothing is metered or lent
	return service.Contents(detail)
}
