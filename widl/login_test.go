package widl

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/service"
)

// refusingSite refuses every login, quoting a token, but not before it is released.
type refusingSite struct {
	release chan struct{}
	logins  atomic.Int64
}

func (s *refusingSite) RoundTrip(r *http.Request) (*http.Response, error) {
	s.logins.Add(1)
	<-s.release
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"text/html"}},
		Body:       io.NopCloser(strings.NewReader("<b>the token first-token has expired")),
		Request:    r,
	}, nil
}

func TestCallersShareAFailedLoginWithItsSecretsMasked(t *testing.T) {
	definition, err := Parse("s.widl", []byte(`<WIDL BASEURL="http://site.invalid">
		<SERVICE NAME="me" URL="/me" LOGIN="in"/><SERVICE NAME="in" URL="/in" METHOD="Post" OUTPUT="hello"/>
		<OUTPUT NAME="hello"><CONDITION TYPE="Failure" REF="b" REASONREF="b"/></OUTPUT></WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		remote := &refusingSite{release: make(chan struct{})}
		me := definition.Bind(service.Environment{Transport: remote})[0]

		// The first caller gets as far as the site, and the second waits for its login.
		var faults [2]error
		for i, secret := range []string{"first-token", "second-token"} {
			ctx, cancel := request.Ensure(t.Context())
			defer cancel()
			request.From(ctx).Secrets.Add(secret)
			go func() { _, faults[i] = me.Call(ctx, service.Message{}) }()
			synctest.Wait()
		}
		close(remote.release)
		synctest.Wait()

		const want = "s.me: the login failed: the token [redacted] has expired"
		for i, got := range faults {
			if fmt.Sprint(got) != want {
				t.Errorf("caller %d got %v, want %s", i+1, got, want)
			}
		}
		if count := remote.logins.Load(); count != 1 {
			t.Errorf("%d logins, want one for both callers", count)
		}
	})
}
