package widl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/retry"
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

// sessionSite gives each login a session, and takes a second over each page.
type sessionSite struct {
	mu       sync.Mutex
	logins   int
	busy     map[string]bool // by cookie
	overlaps int
	served   []string
	// loginStatus, unless zero, is the answer to a login.
	loginStatus int
	// ended is the number of the last session that has expired.
	ended int
}

func (s *sessionSite) RoundTrip(r *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}
	cookie := r.Header.Get("Cookie")
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path == "/in" {
		s.logins++
		response.StatusCode = cmp.Or(s.loginStatus, http.StatusOK)
		response.Header.Set("Set-Cookie", fmt.Sprint("s=", s.logins))
		return response, nil
	}

	if number, _ := strconv.Atoi(strings.TrimPrefix(cookie, "s=")); number > 0 && number <= s.ended {
		response.StatusCode = http.StatusUnauthorized
		return response, nil
	}
	if s.busy[cookie] {
		s.overlaps++
	}
	s.busy[cookie] = true
	s.served = append(s.served, r.FormValue("q")+" "+cookie)
	s.mu.Unlock()
	err := retry.Sleep(r.Context(), time.Second)
	s.mu.Lock()
	s.busy[cookie] = false

	switch r.FormValue("q") {
	case "rotate":
		response.Header["Set-Cookie"] = []string{"s=rotated", "search=private"}
	case "proxied":
		response.StatusCode = http.StatusGatewayTimeout
	case "forbidden":
		response.StatusCode = http.StatusUnauthorized
	}
	return response, err
}

// startSessionSite returns a function that calls the site as a user, and gives the fault or "".
func startSessionSite(t *testing.T, logins string) (*sessionSite, func(ctx context.Context, user, q string) string) {
	t.Helper()
	definition, err := Parse("s.widl", []byte(`<WIDL BASEURL="http://site.invalid">
		<SERVICE NAME="find" URL="/find" LOGIN="in" INPUT="q"/><INPUT NAME="q"><VARIABLE NAME="q"/></INPUT>
		<SERVICE NAME="in" URL="/in" INPUT="who" `+logins+`/><INPUT NAME="who"><VARIABLE NAME="user"/></INPUT></WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	remote := &sessionSite{busy: map[string]bool{}}
	find := definition.Bind(service.Environment{Transport: remote})[0]
	return remote, func(ctx context.Context, user, q string) string {
		if _, err := find.Call(ctx, service.Request(url.Values{"user": {user}, "q": {q}})); err != nil {
			return err.Error()
		}
		return ""
	}
}

func TestALoginServesOneCallAtATime(t *testing.T) {
	for attribute, want := range map[string]string{
		"":                "6s, 1 logins, 0 overlaps",
		`LOGINS="3"`:      "2s, 3 logins, 0 overlaps",
		`LOGINS="9"`:      "1s, 6 logins, 0 overlaps",
		`LOGINS="Shared"`: "1s, 1 logins, 5 overlaps",
	} {
		synctest.Test(t, func(t *testing.T) {
			remote, call := startSessionSite(t, attribute)
			start := time.Now()
			var callers sync.WaitGroup
			for n := range 6 {
				callers.Go(func() {
					if problem := call(t.Context(), "alice", fmt.Sprint(n)); problem != "" {
						t.Error(problem)
					}
				})
				synctest.Wait()
			}
			callers.Wait()
			if got := fmt.Sprintf("%v, %d logins, %d overlaps", time.Since(start), remote.logins, remote.overlaps); got != want {
				t.Errorf("%s: got %s, want %s", attribute, got, want)
			}
			if attribute == "" && !slices.IsSorted(remote.served) {
				t.Errorf("served in the order %q", remote.served)
			}
		})
	}
}

func TestAWaitForALoginEndsAtTheDeadlineAndHoldsUpNoOtherUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, call := startSessionSite(t, "")
		go call(t.Context(), "alice", "slow")
		synctest.Wait()
		go call(t.Context(), "robert", "other")

		start := time.Now()
		hurried, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		problem := call(hurried, "alice", "hurried")
		if !strings.Contains(problem, "while other calls were using its login") || time.Since(start) != time.Second/2 {
			t.Errorf("after %v: %s", time.Since(start), problem)
		}
		call(t.Context(), "alice", "patient")
		if got := strings.Join(remote.served, ", "); got != "slow s=1, other s=2, patient s=1" {
			t.Error(got)
		}
	})
}

func TestWhatTheNextCallGetsOfASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, call := startSessionSite(t, `LOGINS="2"`)
		call(t.Context(), "alice", "rotate")
		hurried, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		call(hurried, "alice", "abandoned")
		call(t.Context(), "alice", "proxied")
		call(t.Context(), "alice", "next")
		if got := strings.Join(remote.served, ", "); got != "rotate s=1, abandoned s=rotated, proxied s=2, next s=3" {
			t.Error(got)
		}
	})
}

func TestBadCredentialsAreNotTriedAgainForAMinute(t *testing.T) {
	for _, c := range []struct {
		name, attribute, q string
		loginStatus        int
		// These count the logins after three calls, and after one more a minute later.
		soon, later int
	}{
		{name: "refused", loginStatus: http.StatusForbidden, soon: 1, later: 2},
		{name: "refused, shared", attribute: `LOGINS="shared"`, loginStatus: http.StatusForbidden, soon: 1, later: 2},
		{name: "an outage", loginStatus: http.StatusServiceUnavailable, soon: 3, later: 4},
		{name: "never accepted", q: "forbidden", soon: 2, later: 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			remote, call := startSessionSite(t, c.attribute)
			remote.loginStatus = c.loginStatus
			for range 3 {
				if call(t.Context(), "alice", c.q) == "" {
					t.Errorf("%s: the call succeeded", c.name)
				}
			}
			soon := remote.logins
			time.Sleep(time.Minute)
			call(t.Context(), "alice", c.q)
			if soon != c.soon || remote.logins != c.later {
				t.Errorf("%s: %d and then %d logins, want %d and %d", c.name, soon, remote.logins, c.soon, c.later)
			}
		})
	}
}

func TestUnderOverloadCallsAreRefusedUnsentAndNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, call := startSessionSite(t, "")
		var answered atomic.Int64
		var callers sync.WaitGroup
		for range 120 { // in the time that the site needs for 96
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				defer cancel()
				if problem := call(ctx, "alice", "q"); problem == "" {
					answered.Add(1)
				} else if !strings.Contains(problem, "nothing was sent") {
					t.Error(problem)
				}
			})
			time.Sleep(800 * time.Millisecond)
		}
		callers.Wait()
		if answered.Load() < 96 || int(answered.Load()) != len(remote.served) || remote.logins != 1 {
			t.Errorf("%d calls were answered of %d that were sent, with %d logins", answered.Load(), len(remote.served), remote.logins)
		}
	})
}

func TestSeveralLoginsThatExpireTogetherAreAllRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, call := startSessionSite(t, `LOGINS="4"`)
		for range 2 {
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					if problem := call(t.Context(), "alice", "q"); problem != "" {
						t.Error(problem)
					}
				})
				synctest.Wait()
			}
			callers.Wait()
			remote.ended = remote.logins
		}
		if remote.logins != 8 {
			t.Errorf("%d logins, want four and four more", remote.logins)
		}
	})
}
