package backend

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/secrets"
)

// shortestAddition is the length from which an added value counts as a secret. A shorter one is
// more likely a version or a tenant's name, and masking those would garble faults.
const shortestAddition = 8

// additionsKeeper is the transport under an authenticator. It makes secrets of what that has
// added to the headers and the query, so that no scheme can forget to.
type additionsKeeper struct {
	transport http.RoundTripper
	state     request.State
	// These are the request's own, from before the authenticator had it.
	query  string
	header http.Header
}

func (k *additionsKeeper) RoundTrip(req *http.Request) (*http.Response, error) {
	for name, values := range req.Header {
		for _, value := range values {
			k.keepHeader(name, value)
		}
	}
	if req.URL.RawQuery != k.query {
		k.keepQuery(req.URL.Query())
	}
	// A request of its own may have a new context, and its reply still counts against this request.
	if _, found := request.Lookup(req.Context()); !found {
		req = req.WithContext(request.With(req.Context(), k.state))
	}
	return k.transport.RoundTrip(req)
}

// KeepHeaderSecret makes secrets of the credentials in a header.
func KeepHeaderSecret(set *secrets.Set, name, value string) {
	k := additionsKeeper{state: request.State{Secrets: set}}
	k.keepHeader(name, value)
	if name != "Cookie" {
		set.Add(value)
	}
	req := http.Request{Header: http.Header{name: {value}}} // only a request can decode Basic
	if _, password, isBasic := req.BasicAuth(); isBasic {
		set.Add(password)
	}
}

func (k *additionsKeeper) keepHeader(name, value string) {
	before := k.header[name]
	if slices.Contains(before, value) || name == "Content-Type" {
		return
	}
	// A backend may quote a token without its scheme, and one cookie or parameter alone.
	switch name {
	case "Authorization":
		token := value[strings.IndexByte(value, ' ')+1:]
		k.state.Secrets.Add(token)
		k.keepParameters(token, ",", before)
	case "Cookie":
		k.keepParameters(value, ";", before)
	default:
		k.keep(value, before)
	}
}

// keepParameters keeps the values in a list of name=value.
func (k *additionsKeeper) keepParameters(list, separator string, before []string) {
	for parameter := range strings.SplitSeq(list, separator) {
		_, value, _ := strings.Cut(parameter, "=")
		k.keep(strings.Trim(value, `" `), before)
	}
}

func (k *additionsKeeper) keepQuery(query url.Values) {
	before, _ := url.ParseQuery(k.query) // what cannot be read is in neither
	for name, values := range query {
		for _, value := range values {
			k.keep(value, before[name])
		}
	}
}

// keep makes a secret of a value, unless it was there before.
func (k *additionsKeeper) keep(value string, before []string) {
	wasThere := slices.ContainsFunc(before, func(earlier string) bool { return strings.Contains(earlier, value) })
	if len(value) >= shortestAddition && !wasThere {
		k.state.Secrets.Add(value)
	}
}
