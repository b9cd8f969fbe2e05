package console

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/mediatype"
)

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

// describe lists the services that the console shows.
func (c *Console) describe() catalogReply {
	snapshot := c.gateway.Catalog.Snapshot()
	reply := catalogReply{Services: []shownService{}, HasRules: c.gateway.Monitor != nil}
	for _, name := range snapshot.Match(c.views...) {
		entry := snapshot.Lookup(name)
		signature := entry.Signature()
		shown := shownService{Listed: entry.Listed(), Generic: signature.Generic, Graph: entry.Outline()}
		if signature.Safe && len(signature.Outputs) > 0 {
			t := table.Of(signature)
			shown.View = &view{Inputs: catalog.ListFields(t.Inputs), Outputs: catalog.ListFields(t.Outputs)}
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

// try calls a service, and answers with its reply and the steps of its run.
func (c *Console) try(w http.ResponseWriter, r *http.Request) error {
	t, err := c.readTrial(w, r)
	if err != nil {
		return err
	}
	ctx, recording := recorder.Start(r.Context(), "request")
	t.Recorder = recording
	outcome, err := t.Run(ctx, c.gateway)
	recording.End()
	if err != nil {
		return err
	}
	if len(outcome.Body) > maxShown {
		return fault.New(http.StatusUnprocessableEntity, "the reply is over %s, which is too large to show", limits.Size(maxShown))
	}
	return sendJSON(w, tryReply{
		Status:     outcome.Status,
		Body:       recording.Mask(string(outcome.Body)),
		Degraded:   outcome.Degraded,
		Advice:     recording.Advice(),
		Steps:      recording.Steps(maxShown),
		Incomplete: recording.IsIncomplete(),
	})
}

func (c *Console) readTrial(w http.ResponseWriter, r *http.Request) (trial.Trial, error) {
	// A form on another site could not send this type.
	if mediaType, _ := mediatype.Parse(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return trial.Trial{}, fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
	}
	var asked tryRequest
	req := c.gateway.Receive(r.Context(), gateway.Arrival{Header: r.Header})
	defer req.End()
	f := req.Run(func(ctx context.Context) error {
		data, err := codec.ReadBody(ctx, w, r)
		if err == nil && json.Unmarshal(data, &asked) != nil {
			return fault.Input("the body is not a trial")
		}
		return err
	})
	if f != nil {
		return trial.Trial{}, f
	}

	shown := c.gateway.Catalog.Snapshot().Match(c.views...)
	if asked.Service != "weft.query" && !slices.Contains(shown, asked.Service) {
		return trial.Trial{}, fault.New(http.StatusNotFound, "the service %.80q is not among this console's views", asked.Service)
	}
	t := trial.Trial{Service: asked.Service, Views: c.views, Inputs: asked.Inputs, Body: []byte(asked.Body), Format: codec.XML}
	if asked.JSON {
		t.Format = codec.JSON
	}
	return t, nil
}

// verdicts gives the page the latest ones, or a subscription to those after its cursor.
func (c *Console) verdicts(w http.ResponseWriter, r *http.Request) {
	query := url.Values{"verdicts": {""}, "limit": {"100"}, "after": {r.URL.Query().Get("after")}}
	httpapi.ServeEvents(c.gateway, w, r, query)
}
