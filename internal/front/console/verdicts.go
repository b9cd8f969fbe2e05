package console

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/secrets"
)

// verdicts gives the page the latest ones, or those after its cursor, as weft.events does.
func (c *Console) verdicts(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	query := url.Values{"limit": {"100"}, "verdicts": {asked.Get("outcome")}, "rule": {asked.Get("rule")}, "after": {asked.Get("after")}}
	httpapi.ServeEvents(c.gateway, w, r, query)
}

type (
	evidenceReply struct {
		Rule      string    `json:"rule"`
		Witnesses []witness `json:"witnesses"`
		Missing   []string  `json:"missing"`
	}
	witness struct {
		ID     string       `json:"id"`
		Source string       `json:"source"`
		Type   string       `json:"type"`
		Time   time.Time    `json:"time"`
		Fields []eventField `json:"fields"`
		// IsHidden means that the fields are left out, as their service is not among the views.
		IsHidden bool `json:"isHidden"`
	}
	eventField struct {
		Name string `json:"name"`
		Text string `json:"text"`
	}
)

// evidence answers with the rule and the witnesses of one verdict.
func (c *Console) evidence(w http.ResponseWriter, r *http.Request) error {
	asked := r.URL.Query()
	name := monitor.VerdictName{Space: asked.Get("space"), Rule: asked.Get("rule"), ID: asked.Get("id"), Outcome: rules.Outcome(asked.Get("outcome"))}
	var found monitor.Evidence
	err := c.run(r, func(ctx context.Context) (err error) {
		found, err = c.gateway.Monitor.Evidence(ctx, name)
		return err
	})
	if err != nil {
		return err
	}
	reply := evidenceReply{Rule: found.Rule, Missing: found.Missing}
	for _, e := range found.Events {
		reply.Witnesses = append(reply.Witnesses, c.witnessOf(e))
	}
	return sendJSON(w, reply)
}

func (c *Console) witnessOf(e *event.Event) witness {
	shown := witness{ID: e.ID, Source: e.Source, Type: e.Type, Time: e.Time}
	if service := monitor.ServiceOf(e); service != "" && !c.shows(service) {
		shown.IsHidden = true
		return shown
	}
	for _, field := range e.Fields {
		if recorder.IsSensitive(field.Name) {
			field.Text = secrets.Masked
		}
		shown.Fields = append(shown.Fields, eventField{Name: field.Name, Text: field.Text})
	}
	return shown
}
