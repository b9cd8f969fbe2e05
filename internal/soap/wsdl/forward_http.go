package wsdl

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// ownHeaders are those that each side of Weft gets anew, beside the ones about the connection and the content.
var ownHeaders = []string{
	"Accept-Encoding", "Accept-Ranges", "Alt-Svc", "Date", "Digest", "Etag", "Expect", "Forwarded", "Location", "Mime-Version", "Range",
	"Repr-Digest", "Server", "Soapaction", "Traceparent", "Tracestate",
}

// EndToEnd returns the HTTP headers of a message that are for its final receiver.
func EndToEnd(header http.Header) http.Header {
	kept := make(http.Header, len(header))
	for name, values := range header {
		isOwn := strings.HasPrefix(name, "Content-") || strings.HasPrefix(name, "Weft-") || strings.HasPrefix(name, "X-Forwarded-")
		if !isOwn && !slices.Contains(ownHeaders, name) && !backend.IsConnectionHeader(name) {
			kept[name] = slices.Clip(values)
		}
	}
	for _, line := range header["Connection"] {
		for name := range strings.SplitSeq(line, ",") {
			kept.Del(strings.TrimSpace(name))
		}
	}
	return kept
}

// forBackend takes the client's headers, as [EndToEnd] gives them. The client may be nil.
func (h *hop) forBackend(given http.Header, client *request.Client) http.Header {
	header := maps.Clone(given)
	if header == nil {
		header = http.Header{}
	}
	if h.hasOwnAccount {
		header.Del("Cookie")
	}
	if h.hasOwnAccount || slices.ContainsFunc(header["Authorization"], signsInConnection) {
		header.Del("Authorization")
	}
	if client != nil && client.IP != "" {
		header.Set("X-Forwarded-For", client.IP)
	}
	return header
}

// signsInConnection is true of the schemes after which a server takes every request on a connection
// for the same user's. Weft's connections are shared by all its clients.
func signsInConnection(authorization string) bool {
	scheme, _, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "NTLM") || strings.EqualFold(scheme, "Negotiate")
}

func (h *hop) forClient(ctx context.Context, given http.Header) http.Header {
	header := EndToEnd(given)
	if h.hasOwnAccount {
		header.Del("Set-Cookie")
	}
	// A backend may hand back a key that Weft has sent it.
	for name := range backend.HeaderOf(ctx) {
		if slices.ContainsFunc(header[name], request.From(ctx).Secrets.AreIn) {
			header.Del(name)
		}
	}
	return header
}
