package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
)

// Inspect is a look at a page, for an author who is writing WIDL for it.
type Inspect struct {
	// Source is a URL or a file.
	Source string
	// Reference, unless empty, is all that is wanted.
	Reference string
	// Draft asks for a WIDL file in place of a description.
	Draft bool
	// URL, unless empty, is where a file came from.
	URL       string
	Transport http.RoundTripper

	// Login, unless empty, is a service of the Gateway that runs first, with LoginInputs. The
	// page is fetched with the cookies that it got.
	Login       string
	LoginInputs url.Values
	Gateway     *gateway.Gateway
}

// loginInput tells name=value from a URL, a file or a reference.
var loginInput = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*=`)

// SetArguments reads "URL-or-FILE [REFERENCE]". With a Login, any name=value among them is an input for that.
func (i *Inspect) SetArguments(arguments []string) (err error) {
	var pairs, others []string
	for _, argument := range arguments {
		if i.Login != "" && loginInput.MatchString(argument) {
			pairs = append(pairs, argument)
		} else {
			others = append(others, argument)
		}
	}
	if len(others) < 1 || len(others) > 2 {
		return errors.New("give a URL or a file, and at most one reference")
	}
	i.Source = others[0]
	if len(others) > 1 {
		i.Reference = others[1]
	}
	i.LoginInputs, err = ParseInputs(pairs)
	return err
}

// Run reads the page as a WIDL service with MODE="browser" would.
func (i Inspect) Run(ctx context.Context, out io.Writer) error {
	if i.Draft && i.Reference != "" {
		return errors.New("give either a reference or --widl")
	}
	jar, err := i.logIn(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	p, err := i.load(ctx, jar)
	if err != nil {
		return withCause(err)
	}
	if i.Reference != "" {
		return printMatches(out, p, i.Reference)
	}
	forms, err := p.Forms()
	if err != nil {
		return err
	}
	if !i.Draft {
		return describePage(out, p, forms)
	}

	var login draftLogin
	if i.Login != "" {
		if login, err = copyLogin(i.Gateway.Catalog.Snapshot().Lookup(i.Login)); err != nil {
			return err
		}
	}
	return writeDraft(out, p, forms, login)
}

// logIn returns the cookies to fetch the page with.
func (i Inspect) logIn(ctx context.Context) (*backend.Jar, error) {
	jar := new(backend.Jar)
	if i.Login == "" {
		return jar, nil
	}
	call := trial.Trial{Service: i.Login, Inputs: i.LoginInputs, Format: codec.XML}
	outcome, err := call.Run(backend.WithJar(ctx, jar), i.Gateway)
	if err != nil {
		return nil, err
	}
	if outcome.Fault != nil {
		return nil, fmt.Errorf("the login failed: %w", withCause(outcome.Fault))
	}
	return jar, nil
}

// load gets the page from the web if Source is a URL, and else from a file.
func (i Inspect) load(ctx context.Context, jar *backend.Jar) (*page.Page, error) {
	options := page.Options{AsBrowser: true}
	address, err := url.Parse(i.Source)
	if err != nil || !backend.IsWeb(address) {
		reply, err := i.readFile(ctx)
		if err != nil {
			return nil, err
		}
		return page.Parse(ctx, reply, options)
	}

	get := func(_ *page.Page, target *url.URL) (*page.Page, error) {
		reply, err := unrestrictedClient(i.Transport).Do(ctx, backend.Request{Method: http.MethodGet, URL: target, Jar: jar})
		if err != nil {
			return nil, err
		}
		if err := reply.StatusFault(); err != nil {
			return nil, err
		}
		return page.Parse(ctx, reply, options)
	}
	first, err := get(nil, address)
	if err != nil {
		return nil, err
	}
	return first.FollowRefreshes(get)
}

// readFile returns a file as if a backend had sent it.
func (i Inspect) readFile(ctx context.Context) (*backend.Reply, error) {
	file, err := os.Open(i.Source)
	if err != nil {
		return nil, fmt.Errorf("%w; a URL starts with http:// or https://", err)
	}
	defer file.Close()

	// A page needs an address, against which its links and forms are resolved.
	placeholder := "http://site.example/" + url.PathEscape(filepath.Base(i.Source))
	address, err := url.Parse(cmp.Or(i.URL, placeholder))
	if err != nil || !backend.IsWeb(address) {
		return nil, errors.New("--url must start with http:// or https://")
	}
	reply := &backend.Reply{
		URL:    address,
		Status: http.StatusOK,
		Header: http.Header{"Content-Type": {contentTypeOf(i.Source)}},
	}
	reply.Body, err = backend.ReadAll(file, -1, request.From(ctx).Budget)
	return reply, err
}

// contentTypeOf guesses what a server would say of a file. It gives no charset, so the page's own counts.
func contentTypeOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xml":
		return "text/xml"
	case ".txt":
		return "text/plain"
	case ".csv":
		return "text/csv"
	case ".json":
		return "application/json"
	case ".xhtml":
		return "application/xhtml+xml"
	}
	return "text/html"
}
