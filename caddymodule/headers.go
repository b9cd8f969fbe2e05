package caddymodule

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/secrets"
)

// headersOf reads the header settings of one block.
func headersOf(written map[string]string) (headers []catalog.Header, err error) {
	for _, name := range slices.Sorted(maps.Keys(written)) {
		h, err := headerOf(name, written[name])
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		headers = append(headers, h)
	}
	return headers, nil
}

func headerOf(name, written string) (h catalog.Header, err error) {
	h = catalog.Header{Name: http.CanonicalHeaderKey(name), Value: withoutShorthands(written)}
	if !httpguts.ValidHeaderFieldName(name) || h.Name == "Host" || backend.IsConnectionHeader(h.Name) {
		return h, errors.New("it is not one that a service can set")
	}
	h.Varies = needsRequest(h.Value)
	h.IsSecret = isSecret(h.Name, h.Value)
	if h.Varies {
		return h, checkGlobals(h.Value)
	}
	h.Value, err = expand(h.Value)
	if err == nil && !httpguts.ValidHeaderFieldValue(h.Value) {
		return h, errors.New("its value holds a line break or control character")
	}
	return h, err
}

// checkGlobals finds at load an empty placeholder that every request would have.
func checkGlobals(text string) error {
	_, err := expandAll(slices.DeleteFunc(anyPlaceholder.FindAllString(text, -1), needsRequest))
	return err
}

// isSecret is not true of every header, since a user's name must still show in faults and events.
func isSecret(name, value string) bool {
	if secrets.IsNamedLikeCredential(name) {
		return true
	}
	return slices.ContainsFunc(anyPlaceholder.FindAllString(value, -1), func(p string) bool {
		isFromOperator := strings.HasPrefix(p, "{env.") || strings.HasPrefix(p, "{file.")
		return isFromOperator || secrets.IsNamedLikeCredential(strings.TrimPrefix(p, "{http.auth.user."))
	})
}
