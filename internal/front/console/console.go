// Package console is weft.console: a page in which an author tries services, reads their
// runs, queries them and watches verdicts.
//
// The page is plain files under page/, with no build step. It asks for everything by query
// string, so that it works at any path: [Console.ServeHTTP] serves its files, and hands its
// calls to catalog.go, try.go and verdicts.go. The page holds no connection open, since a browser
// has only six for a host over plain HTTP. It polls, and only while it can be seen.
package console

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

// Name is the one that a route binds it by.
const Name = "weft.console"

//go:embed page
var files embed.FS

// assets are the page's files, by the query that asks for them.
var assets = map[string]string{
	"":         "index.html",
	"style":    "style.css",
	"main":     "main.js",
	"dom":      "dom.js",
	"gateway":  "gateway.js",
	"notice":   "notice.js",
	"services": "services.js",
	"form":     "form.js",
	"graph":    "graph.js",
	"run":      "run.js",
	"reply":    "reply.js",
	"text":     "text.js",
	"sql":      "sql.js",
	"rules":    "verdicts.js",
	"witness":  "witness.js",
}

// mediaTypes are by extension. The system's own table may have other ones.
var mediaTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

// Console serves one route.
type Console struct {
	gateway *gateway.Gateway
	// views are the names and patterns of the services that it shows.
	views  []string
	latest atomic.Pointer[version]
}

// New returns the console of a route with those views.
func New(g *gateway.Gateway, views []string) *Console {
	c := &Console{gateway: g, views: views}
	// Or a console that is seldom used would keep an old snapshot in memory.
	g.Catalog.OnReload(func() { c.latest.Store(nil) })
	return c
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	if err := c.answer(w, r); err != nil {
		sendFault(w, fault.From(err))
	}
}

func (c *Console) answer(w http.ResponseWriter, r *http.Request) (err error) {
	defer fault.Recover(&err)
	what, _, _ := strings.Cut(r.URL.RawQuery, "&")
	if !isOwn(r, what) {
		return fault.New(http.StatusForbidden, "the console answers only its own page")
	}
	allowed := http.MethodGet
	if what == "try" {
		allowed = http.MethodPost
	}
	if r.Method != allowed {
		w.Header().Set("Allow", allowed)
		return fault.New(http.StatusMethodNotAllowed, "the method must be %s", allowed)
	}

	if name, isAsset := assets[what]; isAsset {
		return sendAsset(w, name)
	}
	switch {
	case what == "state":
		return sendJSON(w, c.state())
	case what == "catalog":
		return sendJSON(w, c.describe(c.gateway.Catalog.Snapshot()))
	case what == "evidence" && c.gateway.Monitor != nil:
		return c.evidence(w, r)
	case what == "try":
		return c.try(w, r)
	case what == "verdicts" && c.gateway.Monitor != nil:
		c.verdicts(w, r)
		return nil
	}
	return fault.New(http.StatusNotFound, "the console has nothing at that address")
}

// run does some work as a request of the gateway's, under its limits.
func (c *Console) run(r *http.Request, work func(context.Context) error) error {
	req := c.gateway.Receive(r.Context(), gateway.Arrival{Header: r.Header})
	defer req.End()
	if f := req.Run(work); f != nil {
		return f
	}
	return nil
}

// isOwn lets another site link to the page, and do no more. It may not even GET anything else,
// because a browser sends the credentials of basic_auth with that too.
func isOwn(r *http.Request, what string) bool {
	if what == "" && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return true
	}
	return !codec.IsCrossOrigin(r)
}

// In these three, a write fails only if the client has gone, and then there is nobody to tell.

func sendAsset(w http.ResponseWriter, name string) error {
	data, err := files.ReadFile("page/" + name)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(data)
	return nil
}

func sendJSON[T stateReply | catalogReply | tryReply | evidenceReply](w http.ResponseWriter, reply T) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
	return nil
}

func sendFault(w http.ResponseWriter, f *service.Fault) {
	if f.HTTPHeader != nil {
		codec.AddHeader(w.Header(), *f.HTTPHeader)
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(f.Status)
	problem := struct {
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{Status: f.Status, Detail: f.Message}
	_ = json.NewEncoder(w).Encode(problem)
}
