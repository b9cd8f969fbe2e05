package catalog

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
)

// Header is one that goes with each backend request of a service.
type Header struct {
	// Name is in its canonical form.
	Name, Value string
	// Varies means that Value has placeholders of the client's request. See [request.Client.Value].
	Varies   bool
	IsSecret bool
}

// isAccount reports whether it logs Weft itself in.
func (h Header) isAccount() bool {
	return (h.Name == "Authorization" || h.Name == "Cookie") && h.Value != "" && !h.Varies
}

// overriding returns the earlier headers, with the later ones in place of any of the same names.
func overriding(earlier, later []Header) []Header {
	isReplaced := func(h Header) bool {
		return slices.ContainsFunc(later, func(other Header) bool { return other.Name == h.Name })
	}
	return append(slices.DeleteFunc(earlier, isReplaced), later...)
}

// headerFor returns the headers as a [backend.Caller] takes them, and keeps their credentials secret.
func headerFor(ctx context.Context, headers []Header) (http.Header, error) {
	if len(headers) == 0 {
		return nil, nil
	}
	state := request.From(ctx)
	all := make(http.Header, len(headers))
	for _, h := range headers {
		value := h.Value
		if h.Varies {
			value = state.Client.Value(h.Value)
		}
		if h.Varies && state.Client == nil {
			state.Recorder.Advise(ctx, "the header "+h.Name+" is not sent, since its value comes from a client's request and this run has none")
		}
		if h.IsSecret {
			backend.KeepHeaderSecret(state.Secrets, h.Name, value)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.Input("the value for the header %s holds a line break or control character", h.Name)
		}
		// The name is listed even with no value, so that a definition cannot fill it from an input.
		values := all[h.Name]
		if value != "" {
			values = append(values, value)
		}
		all[h.Name] = values
	}
	return all, nil
}

// varying returns the values of the headers that depend on the client.
func varying(headers []Header) (values []string) {
	for _, h := range headers {
		if h.Varies {
			values = append(values, h.Value)
		}
	}
	return values
}

// spreadVaries tells each service all that its replies may depend on beside its inputs. A cached
// script has to tell clients apart if anything that it calls does.
func (l *loading) spreadVaries() {
	users := map[string][]*draft{}
	for _, d := range l.drafts {
		for _, value := range varying(d.settings.Headers) {
			users[value] = append(users[value], d)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(users)) {
		for d := range withCallers(users[value]) {
			d.settings.varies = append(d.settings.varies, value)
		}
	}
}

// appendClient adds to a key what tells one client from another.
func appendClient(key []byte, client *request.Client, varies []string) []byte {
	for _, text := range varies {
		key = strconv.AppendQuote(key, client.Value(text))
	}
	return key
}
