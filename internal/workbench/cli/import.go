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
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

// Import is a WSDL to be saved with everything that it imports.
type Import struct {
	URL, Folder string
	// Name is the prefix of its services. Empty means one from the URL.
	Name string
	// Overwrite allows an import of the same name to be replaced.
	Overwrite bool
	Transport http.RoundTripper
}

// Save fetches the documents and writes them to the folder. It writes nothing unless the WSDL can be used.
func (i Import) Save(ctx context.Context, out io.Writer) error {
	name := cmp.Or(i.Name, wsdl.NameFor(i.URL))
	if name == "" || name != wsdl.NameFor(name) || name == "weft" {
		return errors.New("give a --name of letters, digits, - and _")
	}
	target := filepath.Join(i.Folder, name+".wsdl")
	_, err := os.Stat(target)
	if err == nil && !i.Overwrite {
		return fmt.Errorf("%s exists; use --force to replace it, or --name to keep both", target)
	}

	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	// Read and Download both walk the imports, and must see the same documents.
	fetch := cachedFetch(wsdl.FromWeb(ctx, unrestrictedClient(i.Transport)))
	main, err := fetch("", i.URL)
	if err != nil {
		return withCause(err)
	}
	description, err := wsdl.Read(name, main, fetch)
	if err != nil {
		return err
	}
	documents, err := wsdl.Download(name, main, fetch)
	if err != nil {
		return err
	}

	if err := i.write(name, documents); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s: %d operations, %d files\n", target, description.Len(), len(documents))
	return err
}

// write replaces the files of an import. The first document is the main one.
func (i Import) write(name string, documents []source.Document) error {
	if err := os.RemoveAll(filepath.Join(i.Folder, name+".parts")); err != nil {
		return err
	}
	// The main file goes last, so that a running gateway never sees it without its parts.
	for _, document := range slices.Backward(documents) {
		path := filepath.Join(i.Folder, filepath.FromSlash(document.Location))
		folderErr := os.MkdirAll(filepath.Dir(path), 0o755)
		fileErr := os.WriteFile(path, document.Data, 0o644)
		if err := errors.Join(folderErr, fileErr); err != nil {
			return err
		}
	}
	return nil
}

// unrestrictedClient may go wherever imports and redirects lead, since the operator has asked for the address.
func unrestrictedClient(transport http.RoundTripper) *backend.Client {
	allowAll := func(*url.URL) bool { return true }
	return backend.NewClient(service.Environment{Transport: transport, Allow: allowAll}, nil)
}

// cachedFetch asks for each document only once. It does not remember a failure.
func cachedFetch(fetch source.Fetch) source.Fetch {
	type link struct{ base, reference string }
	known := map[link]source.Document{}
	return func(base, reference string) (source.Document, error) {
		key := link{base: base, reference: reference}
		if document, found := known[key]; found {
			return document, nil
		}
		document, err := fetch(base, reference)
		if err == nil {
			known[key] = document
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
