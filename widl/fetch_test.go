package widl

import (
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/service"
)

// behindTLS stands for an upstream that adds TLS. Its site knows itself by https.
type behindTLS struct{ requests []string }

func (s *behindTLS) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests = append(s.requests, strings.TrimSpace(r.URL.String()+" "+r.Referer()+" "+r.Header.Get("Origin")))
	return &http.Response{
		StatusCode: http.StatusOK,
		TLS:        new(tls.ConnectionState),
		Body:       io.NopCloser(strings.NewReader("<form method=post action=https://site.invalid/save></form>")),
	}, nil
}

func TestAFormOfASiteBehindAddedTLSGoesTheSameWay(t *testing.T) {
	definition, err := Parse("s.widl", []byte(`<WIDL MODE="browser"><SERVICE NAME="s" URL="http://site.invalid/edit" FORM="form"/></WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	remote := new(behindTLS)
	_, err = definition.Bind(service.Environment{Transport: remote})[0].Call(t.Context(), service.Message{})
	want := []string{"http://site.invalid/edit", "http://site.invalid/save https://site.invalid/edit https://site.invalid"}
	if err != nil || !slices.Equal(remote.requests, want) {
		t.Errorf("got %q, %v", remote.requests, err)
	}
}

// overloadedOnce asks for a wait of seven seconds, and then answers.
type overloadedOnce struct{ hasRefused bool }

func (s *overloadedOnce) RoundTrip(*http.Request) (*http.Response, error) {
	if s.hasRefused {
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}
	s.hasRefused = true
	return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"7"}}, Body: http.NoBody}, nil
}

func TestRetriesObeyRetryAfter(t *testing.T) {
	definition, err := Parse("s.widl", []byte(`<WIDL><SERVICE NAME="s" URL="http://site.invalid/" RETRIES="1"/></WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := definition.Bind(service.Environment{Transport: new(overloadedOnce)})[0].Call(t.Context(), service.Message{})
		if err != nil || time.Since(start) != 7*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
