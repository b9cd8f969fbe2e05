package trial

import (
	"context"
	"errors"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/contract"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Resolved returns the trial as one of a contract, if it names that and no service.
func (t Trial) Resolved(snapshot *catalog.Snapshot) Trial {
	if snapshot.Lookup(t.Service) == nil && snapshot.Contract(t.Service) != nil {
		t.Contract = t.Service
		t.Service = ""
	}
	return t
}

// runContract is Run as on a route that has nothing but the contract.
func (t Trial) runContract(ctx context.Context, g *gateway.Gateway) (*Outcome, error) {
	served := g.Catalog.Snapshot().Contract(t.Contract)
	if served == nil {
		return nil, g.Catalog.Snapshot().UnknownContract(t.Contract)
	}
	if len(t.Body) == 0 || len(t.Inputs) > 0 {
		return nil, errors.New("a contract is called with a body, and with no inputs")
	}
	req := t.receive(ctx, g)
	defer req.End()
	terms := &contract.Terms{Name: t.Contract}
	x := terms.NewExchange(g, req, t.Header)
	o := new(Outcome)
	o.Fault = req.Run(func(ctx context.Context) (err error) {
		budget := request.From(ctx).Budget
		if int64(len(t.Body)) > budget.RequestBody {
			return budget.BodyTooLarge()
		}
		if o.Response, err = x.Answer(ctx, inEnvelope(t.Body, served.Versions()[0], budget.XML()), nil); err != nil {
			return err
		}
		return o.Complete()
	})
	if o.Fault != nil {
		o.Response = x.Fault(o.Fault)
		o.Fault.Status = o.Status // so that a case holds whether a script or the backend has refused
	}
	return o, o.withoutPackage()
}

// inEnvelope lets an author write just the operation's element. It returns any other body as it is.
func inEnvelope(body []byte, v soap.Version, limits xmltree.Limits) []byte {
	document, err := xmltree.Parse(body, "", limits)
	if err != nil || document.Root.Data == "Envelope" {
		return body
	}
	wrapped, _ := soap.Marshal(v, xmltree.Fragment{}, document.Fragment(), xmltree.Unmetered) // nothing is metered or lent
	return wrapped
}

// withoutPackage leaves XML alone for a body, with the values of MTOM in it.
func (o *Outcome) withoutPackage() error {
	if !strings.HasPrefix(o.ContentType, "multipart/") {
		return nil
	}
	document, err := soap.Parse(o.ContentType, o.Body, xmltree.Limits{})
	if err != nil {
		return err
	}
	o.Body, err = codec.AppendDocument(nil, xmltree.Of(document.Root), xmltree.Unmetered)
	return err
}
