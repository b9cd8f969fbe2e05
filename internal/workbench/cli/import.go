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

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/service"
)

// Import is a WSDL to be saved with everything that it imports.
type Import struct {
	URL, Folder string
	// Name is the prefix of its services. Empty means one from the URL.
	Name      string
	Overwrite bool
	Transport http.RoundTripper
}

// Save writes nothing unless the WSDL can be used.
func (i Import) Save(ctx context.Context, out io.Writer) error {
	name := cmp.Or(i.Name, wsdl.NameFor(i.URL))
	if name == "" || name != wsdl.NameFor(name) || name == "weft" {
		return errors.New("give a --name of letters, digits, - and _")
	}
	target := filepath.Join(i.Folder, name+".wsdl")
	if _, err := os.Stat(target); err == nil && !i.Overwrite {
		return fmt.Errorf("%s exists; use --force to replace it, or --name to keep both", target)
	}
	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	fetch := remembered(wsdl.FromWeb(ctx, unconfined(i.Transport)))
	main, err := fetch("", i.URL)
	if err != nil {
		return withCause(err)
	}
	description, err := wsdl.Read(name, main, fetch)
	if err != nil {
		return err
	}
	documents, err := wsdl.Download(name, main, fetch)
	if err == nil {
		err = os.RemoveAll(filepath.Join(i.Folder, name+".parts"))
	}
	// The main file goes last, so that a running gateway never sees it without its parts.
	for n := len(documents) - 1; n >= 0 && err == nil; n-- {
		path := filepath.Join(i.Folder, filepath.FromSlash(documents[n].Location))
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, documents[n].Data, 0o644))
	}
	if err == nil {
		_, err = fmt.Fprintf(out, "%s: %d operations, %d files\n", target, len(description.Addresses()), len(documents))
	}
	return err
}

// unconfined may go wherever imports and redirects lead, since the operator has asked for the address.
func unconfined(transport http.RoundTripper) *backend.Client {
	return backend.NewClient(service.Environment{Transport: transport, Allow: func(*url.URL) bool { return true }}, nil)
}

func remembered(fetch wsdl.Fetch) wsdl.Fetch {
	known := map[[2]string]wsdl.Document{}
	return func(base, reference string) (document wsdl.Document, err error) {
		document, found := known[[2]string{base, reference}]
		if !found {
			if document, err = fetch(base, reference); err == nil {
				known[[2]string{base, reference}] = document
			}
		}
		return document, err
	}
}

// withCause adds the details that a gateway would keep for its log.
func withCause(err error) error {
	if f, is := errors.AsType[*service.Fault](err); is && f.Cause != nil && !errors.Is(f.Cause, limits.ErrPassed) {
		return fmt.Errorf("%w (%w)", err, f.Cause)
	}
	return err
}
