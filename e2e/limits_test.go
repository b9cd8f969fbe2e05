package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The number in a request tells the backend how to behave.
const (
	wellBehaved = iota
	long
	deep
	crowded
	redirecting
	hanging
)

var (
	longMarkup    = "<document>" + strings.Repeat("x", 70<<10) + "</document>"
	deepMarkup    = "<document>" + strings.Repeat("<a>", 20) + strings.Repeat("</a>", 20) + "</document>"
	crowdedMarkup = "<document>" + strings.Repeat("<a/>", 100_000) + "</document>"
)

// limited starts every kind of service under one limit.
func limited(t *testing.T, limit string) (g *gateway, arrived chan struct{}) {
	arrived = make(chan struct{}, 64)
	backend := func(w http.ResponseWriter, r *http.Request) {
		switch n, answer := kindBackend(r); n {
		case redirecting:
			http.Redirect(w, r, r.RequestURI, http.StatusTemporaryRedirect)
		case hanging:
			arrived <- struct{}{}
			<-r.Context().Done()
		default:
			answersXML(answer(map[int]string{long: longMarkup, deep: deepMarkup, crowded: crowdedMarkup}[n]))(w, r)
		}
	}
	routes := strings.Replace(kindRoutes, "route {", "route {\nweft /console weft.console {\nviews script\n}", 1)
	return setup{files: kindFiles(t), pages: pages{"/": backend}, routes: routes, options: "allow http://backend.test\nlimits {\n" + limit + "\n}"}.start(t), arrived
}

func (g *gateway) importWSDL(behaviour int) reply {
	session := regexp.MustCompile(`[A-Z2-7]{26}`).FindString(g.get("/wsmed/INIT").body)
	return g.get(fmt.Sprintf("/wsmed/IMPORTWSDL?session=%s&url=http://backend.test/w?n=%d", session, behaviour))
}

func TestEveryLimitHoldsForEveryKind(t *testing.T) {
	for _, c := range []struct {
		limit, more       string
		behaviour, status int
		want              string
		// passedOn are the kinds that never look into the markup, and so need no tree of it.
		passedOn []string
	}{
		{limit: "request_body 64KiB", more: longMarkup, status: 413, want: "request_body limit"},
		{limit: "depth 12", more: deepMarkup, status: 400, want: "depth limit"},
		{limit: "memory 12MiB", more: crowdedMarkup, status: 422, want: "memory limit", passedOn: []string{"handled", "filtered"}},
		{limit: "reply_body 64KiB", behaviour: long, status: 502, want: "reply_body limit"},
		{limit: "depth 12", behaviour: deep, status: 502, want: "depth limit"},
		{limit: "memory 12MiB", behaviour: crowded, status: 422, want: "memory limit", passedOn: []string{"soap", "total.GetTotal"}},
		{limit: "calls 5", behaviour: redirecting, status: 422, want: "calls limit"},
		{limit: "timeout 100ms", behaviour: hanging, status: 504, want: "timeout of 100ms"},
	} {
		t.Run(c.limit, func(t *testing.T) {
			g, _ := limited(t, c.limit)
			for _, kind := range kinds {
				t.Run(kind, func(t *testing.T) {
					g, status := &gateway{t, g.url, g.dir}, c.status
					if kind == "filtered" && status == http.StatusBadRequest {
						status = http.StatusUnsupportedMediaType
					}
					want := c.want
					if slices.Contains(c.passedOn, kind) {
						status = http.StatusOK
						want = "total"
					}
					g.ask(t.Context(), kind, c.behaviour, c.more).has(status, want)
					if c.behaviour == hanging {
						return // a good request could be that slow too
					}
					if r := g.ask(t.Context(), kind, wellBehaved, ""); !r.says(wellBehaved) {
						t.Errorf("within the limit: %d %s", r.status, r.body)
					}
				})
			}
			if c.more == "" {
				g.importWSDL(c.behaviour).has(c.status, c.want)
			}
		})
	}
}

func TestNestingIsCountedByEveryKindThatCalls(t *testing.T) {
	for limit, status := range map[string]int{"nesting 1": http.StatusUnprocessableEntity, "nesting 2": http.StatusOK} {
		t.Run(limit, func(t *testing.T) {
			g, _ := limited(t, limit)
			g.ask(t.Context(), "relay", wellBehaved, "").has(http.StatusOK)
			for _, kind := range []string{"saved", "query", "handled", "filtered"} {
				if r := g.ask(t.Context(), kind, wellBehaved, "").has(status); status != http.StatusOK {
					r.has(status, "nesting limit")
				}
			}
		})
	}
}

func TestEveryKindTakesAPlaceInFlightUntilItsClientLeaves(t *testing.T) {
	g, arrived := limited(t, "in_flight 1\ntimeout 1h")
	for _, holder := range kinds {
		ctx, leave := context.WithCancel(t.Context())
		var client sync.WaitGroup
		client.Go(func() {
			for g.ask(ctx, holder, hanging, "").status == http.StatusServiceUnavailable { // until the last has left
			}
		})
		await(t, holder+" calls its backend", arrived)
		for _, kind := range kinds {
			g.ask(t.Context(), kind, wellBehaved, "").has(http.StatusServiceUnavailable, "in_flight limit")
		}
		g.get("/wsmed/INIT").has(http.StatusServiceUnavailable, "in_flight limit")
		g.post("/console?try", "application/json", "{}").has(http.StatusServiceUnavailable, "in_flight limit")
		leave()
		client.Wait()
	}
}

func TestABodyThatNeverEndsMeetsTheTimeout(t *testing.T) {
	g, _ := limited(t, "timeout 100ms")
	for path, contentType := range map[string]string{"/script": "text/xml", "/filtered": "text/xml", "/console?try": "application/json"} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: %s\r\nContent-Length: 9\r\n\r\n ", path, contentType)
		var status int
		if _, err := fmt.Fscanf(connection, "HTTP/1.1 %d", &status); status != http.StatusRequestTimeout {
			t.Errorf("%s: %d, %v", path, status, err)
		}
	}
}
