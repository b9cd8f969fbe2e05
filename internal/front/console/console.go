// Package console is weft.console: a page in which an author tries services, reads their
// runs, queries them and watches verdicts.
//
// The page is plain files under page/, with no build step. It asks for everything by query
// string, so that it works at any path: [Console.ServeHTTP] serves its files, and api.go has
// the three calls that it makes.
package console

import (
	"embed"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

// Name is the one that a route binds it by.
const Name = "weft.console"

//go:embed page
var files embed.FS

type asset struct{ file, mediaType string }

const script = "text/javascript"

// assets are by the query that asks for them.
var assets = map[string]asset{
	"":         {"index.html", "text/html"},
	"style":    {"style.css", "text/css"},
	"dom":      {"dom.js", script},
	"main":     {"main.js", script},
	"graph":    {"graph.js", script},
	"run":      {"run.js", script},
	"services": {"services.js", script},
	"sql":      {"sql.js", script},
	"rules":    {"verdicts.js", script},
}

// Console serves one route.
type Console struct {
	gateway *gateway.Gateway
	// views are the names and patterns of the services that it shows.
	views []string
}

// New returns the console of a route with those views.
func New(g *gateway.Gateway, views []string) *Console {
	return &Console{gateway: g, views: views}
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

	if a, isAsset := assets[what]; isAsset {
		return a.send(w)
	}
	switch {
	case what == "catalog":
		return sendJSON(w, c.describe())
	case what == "try":
		return c.try(w, r)
	case what == "verdicts" && c.gateway.Monitor != nil:
		c.verdicts(w, r)
		return nil
	}
	return fault.New(http.StatusNotFound, "the console has nothing at that address")
}

// isOwn lets another site link to the page, and do no more. It may not even GET anything else,
// because a browser sends the credentials of basic_auth with that too.
func isOwn(r *http.Request, what string) bool {
	if what == "" && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return true
	}
	// The library lets every GET pass.
	unsafe := *r
	unsafe.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&unsafe) == nil
}

// In these three, a write fails only if the client has gone, and then there is nobody to tell.

func (a asset) send(w http.ResponseWriter) error {
	data, err := files.ReadFile("page/" + a.file)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", a.mediaType+"; charset=utf-8")
	_, _ = w.Write(data)
	return nil
}

func sendJSON[T catalogReply | tryReply](w http.ResponseWriter, reply T) error {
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
