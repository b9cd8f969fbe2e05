package widl

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// maxChain bounds services that chain in a loop.
const maxChain = 16

// visit is one call: a browser that is opened for it and then thrown away.
type visit struct {
	*site
	first  *operation // the service that was called, which may chain to others
	inputs inputs.List
	safe   bool // a request that may have reached the site can be sent again
	jar    *backend.Jar

	// These are set if first has a LOGIN. The jar starts as a copy of the session.
	lease      *logins.Lease[backend.Jar]
	session    *backend.Jar
	renewed    bool // it has logged in again already
	loginTaken time.Time
	pace       *pace

	sent    bool // the site may have acted on a request, logins aside
	wrote   bool // an earlier service of the chain may have changed something
	inDoubt bool // a request has had no proper reply, so its result may yet show in the session
	refused bool // the site has answered the last request, and a binding has refused the answer

	degraded []string // the services whose answers may not be whole
}

// call answers one call of a service, in a visit of its own.
func (b bound) call(ctx context.Context, given inputs.List) (service.Message, error) {
	v := &visit{site: b.site, first: b.operation, inputs: given, jar: new(backend.Jar), pace: b.pace}
	v.safe = backend.MayRepeat(ctx, b.operation.signature.Safe)
	defer v.returnLogin()

	contents, err := v.run(ctx)
	if errors.Is(err, errRestartChain) {
		v.degraded = nil
		contents, err = v.run(ctx)
	}
	if v.lease != nil && (err == nil || v.refused) {
		v.lease.Prove()
	}
	if err != nil && v.sent {
		err = backend.AfterSending(err) // an earlier page was sent, even if the last was not
	}
	return service.Message{Contents: service.Contents(contents), Degraded: v.degraded}, err
}

// run performs the first service and those that it chains to, and returns the outputs of the last.
func (v *visit) run(ctx context.Context) (xmltree.Fragment, error) {
	budget := request.From(ctx).Budget
	op := v.first
	given := v.inputs
	var found *results
	for range maxChain {
		p, err := v.prepare(ctx, op, given, found)
		if err != nil {
			return xmltree.Fragment{}, err
		}
		if found, err = v.perform(ctx, p); err != nil {
			return xmltree.Fragment{}, err
		}
		if found.chain == nil {
			return found.contents(v.first.signature.Outputs, budget)
		}

		// A chain of plain GETs is unsafe only if the Caddyfile says so, and then any of them may write.
		v.wrote = !v.safe && (v.wrote || op.mayWrite() || v.first.signature.Safe)
		op = found.chain
		if given, err = found.inputsFor(op, given, budget); err != nil {
			return xmltree.Fragment{}, err
		}
	}
	return xmltree.Fragment{}, fault.Backend("the chain of services did not end within %d steps", maxChain)
}

func (v *visit) prepare(ctx context.Context, op *operation, given inputs.List, previous *results) (*prepared, error) {
	state := request.From(ctx)
	state.Secrets.Add(op.secrets(given)...)
	return op.prepare(given, previous, state.Budget)
}

// perform runs one service over all its pages.
func (v *visit) perform(ctx context.Context, p *prepared) (*results, error) {
	ctx, cancel := fanout.Within(ctx, p.timeout, "the site")
	defer cancel()
	if v.first.login != nil && v.lease == nil {
		if err := v.takeLogin(ctx); err != nil {
			return nil, err
		}
	}
	// A fan-out must not hold this call back while others wait for its login.
	if v.hasOwnLogin() {
		ctx = fanout.Hurry(ctx)
	}

	found, err := v.pages(ctx, p)
	if errors.Is(err, errRestartPages) {
		found, err = v.pages(ctx, p)
	}
	return found, err
}

// degrade tells the client and the log that an answer may not be whole.
func (v *visit) degrade(ctx context.Context, p *prepared, why string) {
	if slices.Contains(v.degraded, p.signature.Name) {
		return
	}
	v.degraded = append(v.degraded, p.signature.Name)
	f := fault.Backend("%s", why)
	f.Service = p.signature.Name
	request.From(ctx).Supervisor.Report(ctx, slog.LevelWarn, "a site's answer may not be the one that was meant", f)
}

// secrets returns the values that must not appear in a fault.
func (op *operation) secrets(given inputs.List) []string {
	values := []string{op.password}
	for i := range op.inputs {
		if op.inputs[i].Secret {
			values = append(values, op.inputs[i].values(given)...)
		}
	}
	return values
}
