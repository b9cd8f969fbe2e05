package auth

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request/fault"
)

// authority gives numbered tokens at /token, and elsewhere takes only those from the first good one on.
type authority struct {
	issued, firstGood atomic.Int64
}

func (a *authority) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	token, _ := strconv.ParseInt(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "), 10, 64)
	_, secret, _ := req.BasicAuth()
	switch {
	case req.URL.Path == "/token" && secret == "right":
		time.Sleep(time.Second) // in a bubble, long enough for every other caller to arrive
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "%d", "expires_in": 600}`, a.issued.Add(1))
	case req.URL.Path == "/token", token < a.firstGood.Load():
		w.WriteHeader(http.StatusUnauthorized)
	default:
		body, _ := io.ReadAll(req.Body)
		fmt.Fprintf(w, "%s with %d", body, token)
	}
	return w.Result(), nil
}

func call(ctx context.Context, o *OAuth2, a *authority) string {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://a.test/orders", strings.NewReader("order"))
	response, err := o.Authenticate(req, a)
	if err != nil {
		return fmt.Sprint(err, ", transient: ", fault.From(err).Transient)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestATokenIsSharedUntilItExpiresOrIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := new(authority)
		o := &OAuth2{Account: Account{User: "id", Secret: "right"}, TokenURL: "http://a.test/token"}
		expect := func(want string) {
			if got := call(t.Context(), o, a); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}

		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { expect("200 order with 1") })
		}
		callers.Wait()
		time.Sleep(10 * time.Minute)
		expect("200 order with 2")
		a.firstGood.Store(3)
		expect("200 order with 3")
		a.firstGood.Store(100)
		expect("401 ")
		if a.issued.Load() != 4 {
			t.Errorf("%d tokens were fetched", a.issued.Load())
		}
	})
}

func TestAWrongSecretIsNotWorthAnotherTry(t *testing.T) {
	o := &OAuth2{Account: Account{User: "id", Secret: "wrong"}, TokenURL: "http://a.test/token"}
	if got := call(t.Context(), o, new(authority)); got != "no OAuth2 token could be obtained, transient: false" {
		t.Error(got)
	}
}
