// Package console is weft.console: a page in which an author tries services, reads their
// runs, queries them and watches verdicts.
package console

import (
	"embed"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/mediatype"
)

// Name is the one that a route binds it by.
const Name = "weft.console"

//go:embed page
var files embed.FS

// assets are asked for by query, as all else is, so that the console works at any path.
var assets = map[string]string{
	"": "index.html text/html", "style": "style.css text/css",
	"dom": "dom.js text/javascript", "main": "main.js text/javascript", "graph": "graph.js text/javascript", "run": "run.js text/javascript",
	"services": "services.js text/javascript", "sql": "sql.js text/javascript", "rules": "verdicts.js text/javascript",
}

// Console serves one route.
type Console struct {
	gateway *httpapi.Gateway
	// views are the names and patterns of the services that it shows.
	views    []string
	verdicts *httpapi.Route
}

// New returns the console of a route with those views.
func New(gateway *httpapi.Gateway, views []string) *Console {
	return &Console{gateway, views, &httpapi.Route{Gateway: gateway, Patterns: []string{httpapi.Events}}}
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
		"Referrer-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	if err := c.answer(w, r); err != nil {
		f := fault.From(err)
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(f.Status)
		_ = json.NewEncoder(w).Encode(struct { // if the client has gone, there is nobody to tell
			Status int    `json:"status"`
			Detail string `json:"detail"`
		}{f.Status, f.Message})
	}
}

func (c *Console) answer(w http.ResponseWriter, r *http.Request) (err error) {
	defer fault.Recover(&err)
	what, _, _ := strings.Cut(r.URL.RawQuery, "&")
	if !isOwn(r, what) {
		return fault.New(http.StatusForbidden, "the console answers only its own page")
	}
	if allowed := map[bool]string{true: http.MethodPost, false: http.MethodGet}[what == "try"]; r.Method != allowed {
		w.Header().Set("Allow", allowed)
		return fault.New(http.StatusMethodNotAllowed, "the method must be %s", allowed)
	}
	switch name, mediaType, isAsset := strings.Cut(assets[what], " "); {
	case isAsset:
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		data, err := files.ReadFile("page/" + name)
		_, _ = w.Write(data)
		return err
	case what == "catalog":
		return send(w, c.describe())
	case what == "try":
		return c.try(w, r)
	case what == "verdicts" && c.gateway.Monitor != nil:
		only := r.Clone(r.Context())
		only.URL.RawQuery = url.Values{"verdicts": {""}, "limit": {"100"}, "after": {r.URL.Query().Get("after")}}.Encode()
		c.verdicts.Serve(w, only, httpapi.Particulars{})
		return nil
	}
	return fault.New(http.StatusNotFound, "the console has nothing at that address")
}

// isOwn lets another site link to the page, and do no more: not even a GET, as a browser sends
// the credentials of basic_auth with that too.
func isOwn(r *http.Request, what string) bool {
	if what == "" && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return true
	}
	unsafe := *r
	unsafe.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&unsafe) == nil
}

func send[T catalogReply | tryReply](w http.ResponseWriter, reply T) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
	return nil
}

type (
	catalogReply struct {
		Services []shownService `json:"services"`
		HasRules bool           `json:"hasRules"`
	}
	shownService struct {
		catalog.Listed
		Generic bool           `json:"generic"`
		Graph   *outline.Graph `json:"graph"`
		// View is nil unless SQL can read it.
		View *view `json:"view"`
	}
	view struct {
		Inputs  []catalog.ListedField `json:"inputs"`
		Outputs []catalog.ListedField `json:"outputs"`
	}
)

func (c *Console) describe() catalogReply {
	snapshot := c.gateway.Catalog.Snapshot()
	reply := catalogReply{[]shownService{}, c.gateway.Monitor != nil}
	for _, name := range snapshot.Match(c.views...) {
		entry := snapshot.Lookup(name)
		signature := entry.Signature()
		shown := shownService{Listed: entry.Listed(), Generic: signature.Generic, Graph: entry.Outline()}
		if signature.Safe && len(signature.Outputs) > 0 {
			t := table.Of(signature)
			shown.View = &view{catalog.ListFields(t.Inputs), catalog.ListFields(t.Outputs)}
		}
		reply.Services = append(reply.Services, shown)
	}
	return reply
}

type (
	tryRequest struct {
		Service string     `json:"service"`
		Inputs  url.Values `json:"inputs"`
		Body    string     `json:"body"`
		JSON    bool       `json:"json"`
	}
	tryReply struct {
		Status     int             `json:"status"`
		Body       string          `json:"body"`
		Degraded   []string        `json:"degraded"`
		Advice     []string        `json:"advice"`
		Steps      []recorder.Step `json:"steps"`
		Incomplete bool            `json:"incomplete"`
	}
)

// maxShown bounds a reply, and the texts of its steps.
const maxShown = 8 << 20

func (c *Console) try(w http.ResponseWriter, r *http.Request) error {
	// A form on another site could not send this type.
	if mediaType, _ := mediatype.Parse(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
	}
	var asked tryRequest
	if data, err := c.gateway.ReadBody(w, r); err != nil {
		return err
	} else if json.Unmarshal(data, &asked) != nil {
		return fault.Input("the body is not a trial")
	}
	if asked.Service != "weft.query" && !slices.Contains(c.gateway.Catalog.Snapshot().Match(c.views...), asked.Service) {
		return fault.New(http.StatusNotFound, "the service %.80q is not among this console's views", asked.Service)
	}
	trial := httpapi.Trial{Service: asked.Service, Views: c.views, Inputs: asked.Inputs, Body: []byte(asked.Body), Format: httpapi.XML}
	if asked.JSON {
		trial.Format = httpapi.JSON
	}
	ctx, watching, end := recorder.Start(r.Context(), "request")
	o, err := c.gateway.Try(ctx, trial)
	if end(); err != nil {
		return err
	}
	if len(o.Body) > maxShown {
		return fault.New(http.StatusUnprocessableEntity, "the reply is over %s, which is too large to show", limits.Size(maxShown))
	}
	degraded := (&backend.Reply{Header: o.Header}).Degraded()
	return send(w, tryReply{o.Status, watching.Mask(string(o.Body)), degraded, watching.Advice(), watching.Steps(maxShown), watching.IsIncomplete()})
}
