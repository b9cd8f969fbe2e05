package backend

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

// handlerTransport answers every request in memory, whatever its host.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, req)
	return w.Result(), nil
}

type authenticatorFunc func(*http.Request)

func (a authenticatorFunc) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	a(req)
	return next.RoundTrip(req)
}

func begin(t *testing.T, l limits.Limits) context.Context {
	ctx, cancel := request.State{}.Begin(t.Context(), l)
	t.Cleanup(cancel)
	return ctx
}

func mustParse(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return u
}

// clientOf returns that of a file in which a.test is written, on a gateway that allows b.test.
func clientOf(handler handlerTransport) *Client {
	allowed, _ := ParseAllowed([]string{"http://b.test"})
	return NewClient(service.Environment{Transport: handler, Allow: allowed.Has}, []*url.URL{mustParse("http://a.test")})
}

func TestRedirects(t *testing.T) {
	// The path /STATUS?LOCATION redirects, and /end says what has reached it.
	client := clientOf(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			w.Header().Set("Location", cmp.Or(r.URL.RawQuery, r.URL.Path))
			w.WriteHeader(status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s [%s] [%s] [%s]", r.Method, r.Host, body, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	})
	credentials := NewCredentials(authenticatorFunc(func(req *http.Request) { req.Header.Set("Authorization", "t") }), "")

	for _, c := range []struct{ method, address, body, want string }{
		{"POST", "http://a.test/end", "x", "POST a.test [x] [t] [k]"},
		{"POST", "http://a.test/302?/end", "x", "GET a.test [] [t] [k]"},
		{"POST", "http://a.test/307?/end", "x", "POST a.test [x] [t] [k]"},
		{"DELETE", "http://a.test/301?/end", "", "DELETE a.test [] [t] [k]"},
		{"DELETE", "http://a.test/303?/end", "", "GET a.test [] [t] [k]"},
		{"GET", "http://b.test/end", "", "GET b.test [] [] [k]"},
		{"GET", "http://a.test/302?http://b.test/end", "", "GET b.test [] [] []"},
		{"GET", "http://a.test/302?http://b.test/302?http://a.test/end", "", "GET a.test [] [] []"},
		{"POST", "http://a.test/307?http://b.test/end", "x", "the backend's redirect (307) asks for the request's body to go to another origin"},
		{"GET", "http://a.test/302?http://c.test/end", "", "the call would go to an origin that is neither"},
		{"GET", "http://a.test/302", "", "the backend redirected more than 10 times"},
	} {
		ctx := WithCaller(begin(t, limits.Limits{}), &Caller{Credentials: credentials})
		reply, err := client.Do(ctx, Request{Method: c.method, URL: mustParse(c.address), Header: http.Header{"X-Key": {"k"}}, Body: []byte(c.body)})
		got := fmt.Sprint(err)
		if err == nil {
			got = string(reply.Body)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.method, c.address, got, c.want)
		}
		if errors.Is(err, ErrNotSent) {
			t.Errorf("%s: the first request was sent, and the fault says that none was", c.address)
		}
	}
}

func TestOnlyAFailureToConnectCountsAsNotSent(t *testing.T) {
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	gone := httptest.NewServer(nil)
	gone.Close()

	for address, isNotSent := range map[string]bool{gone.URL: true, hangsUp.URL: false} {
		u := mustParse(address + "/path?key=k")
		_, err := NewClient(service.Environment{}, []*url.URL{u}).Do(begin(t, limits.Limits{}), Request{Method: "POST", URL: u})
		f := fault.From(err)
		if errors.Is(err, ErrNotSent) != isNotSent || !f.Transient || f.Status != http.StatusBadGateway {
			t.Errorf("not sent is %t: %+v", isNotSent, f)
		}
		if strings.Contains(f.Message, u.Host) || !strings.Contains(f.Cause.Error(), u.Host) || strings.Contains(f.Cause.Error(), "key=k") {
			t.Errorf("the message is %q, and the cause is %q", f.Message, f.Cause)
		}
	}
}

func TestRepliesAreBounded(t *testing.T) {
	client := clientOf(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		if r.URL.Path == "/plain" {
			_, _ = w.Write(make([]byte, size))
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		_, _ = packer.Write(make([]byte, size))
		packer.Close()
	})
	for _, c := range []struct {
		address string
		limits  limits.Limits
		want    string
	}{
		{"/plain?4096", limits.Limits{ReplyBody: 4096}, "4096 bytes"},
		{"/gzip?4096", limits.Limits{ReplyBody: 4096}, "4096 bytes"},
		{"/plain?4097", limits.Limits{ReplyBody: 4096}, "reply_body limit of 4.0 KiB"},
		{"/gzip?4097", limits.Limits{ReplyBody: 4096}, "reply_body limit of 4.0 KiB"},
		{"/gzip?100000", limits.Limits{Memory: 4096}, "memory limit of 4.0 KiB"},
	} {
		reply, err := client.Do(begin(t, c.limits), Request{Method: "GET", URL: mustParse("http://a.test" + c.address)})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(reply.Body), " bytes")
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.address, got, c.want)
		}
	}
}

func TestWhatAnAuthenticatorAddsIsSecretAndNothingElse(t *testing.T) {
	credentials := NewCredentials(authenticatorFunc(func(req *http.Request) {
		req.URL.Path = "/v2" + req.URL.Path
		req.URL.RawQuery += "&signature=in-the-query"
		req.Header.Set("Authorization", `Digest qop=auth, response="in-a-parameter"`)
		req.Header.Set("X-Key", "in-a-header")
		req.Header.Set("X-Tenant", "orders")
		req.AddCookie(&http.Cookie{Name: "session", Value: "in-a-cookie"})
	}), "")
	ctx := WithCaller(begin(t, limits.Limits{}), &Caller{Credentials: credentials})
	r := Request{Method: "GET", URL: mustParse("http://a.test/?city=Amsterdam"), Header: http.Header{"Cookie": {"language=Portuguese"}}}
	if _, err := clientOf(func(http.ResponseWriter, *http.Request) {}).Do(ctx, r); err != nil {
		t.Fatal(err)
	}
	for text, isSecret := range map[string]bool{
		"in-the-query": true, "in-a-parameter": true, "in-a-header": true, "in-a-cookie": true,
		"Amsterdam": false, "Portuguese": false, "orders": false, "Digest": false,
	} {
		if request.From(ctx).Secrets.AreIn(text) != isSecret {
			t.Errorf("%s: want %t", text, isSecret)
		}
	}
}

func TestAnOverloadIsRepeatedOnlyByAFanOutOfSafeCalls(t *testing.T) {
	for name, c := range map[string]struct {
		method, retryAfter string
		inFanOut           bool
		requests           int
		waited             time.Duration
	}{
		"alone":          {"GET", "", false, 1, 0},
		"unsafe":         {"POST", "", true, 1, 0},
		"safe":           {"GET", "", true, 7, 0},
		"asked to wait":  {"GET", "2", true, 7, 12 * time.Second},
		"asked too much": {"GET", "3600", true, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			requests := 0
			client := clientOf(func(w http.ResponseWriter, _ *http.Request) {
				requests++
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			})
			ctx := begin(t, limits.Limits{})
			if c.inFanOut {
				var turn *fanout.Turn
				ctx, turn = fanout.NewPace(ctx).Govern(ctx)
				turn.Lead()
			}
			start := time.Now()
			reply, err := client.Do(ctx, Request{Method: c.method, URL: mustParse("http://a.test")})
			if err != nil || reply.Status != http.StatusTooManyRequests {
				t.Fatal(name, err)
			}
			if waited := time.Since(start).Truncate(time.Second); requests != c.requests || waited != c.waited {
				t.Errorf("%s: %d requests in %s", name, requests, waited)
			}
		})
	}
}
