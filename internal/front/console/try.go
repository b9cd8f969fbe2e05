package console

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/mediatype"
)

type (
	tryRequest struct {
		Service string     `json:"service"`
		Inputs  url.Values `json:"inputs"`
		Files   []file     `json:"files"`
		Body    string     `json:"body"`
		JSON    bool       `json:"json"`
		// Rows asks for a table in place of a body.
		Rows bool `json:"rows"`
	}
	tryReply struct {
		Status int         `json:"status"`
		Header http.Header `json:"header"`
		Body   string      `json:"body"`
		// LeftOut counts the bytes that were cut off the body.
		LeftOut int         `json:"leftOut"`
		Table   *shownTable `json:"table"`
		Files   []file      `json:"files"`
		// Masked means that a client would be sent something else than the header, body and table here.
		Masked   bool        `json:"masked"`
		Fault    *shownFault `json:"fault"`
		Degraded []string    `json:"degraded"`
		Advice   []string    `json:"advice"`
		// RefusedEdit is nil unless the run was of an earlier version of the files.
		RefusedEdit *catalog.Refusal `json:"refusedEdit"`

		Steps      []recorder.Step `json:"steps"`
		Incomplete bool            `json:"incomplete"`
	}
	file struct {
		Field       string `json:"field"`
		Name        string `json:"name"`
		ContentType string `json:"contentType"`
		// Base64 is empty if the reply has too much to show.
		Base64 string `json:"base64"`
	}
	shownFault struct {
		Message string `json:"message"`
		Cause   string `json:"cause"`
		// Step is the index of the one in which it arose, or -1.
		Step int `json:"step"`
	}
)

const (
	// maxShown bounds each of a reply's body, its files and the texts of its steps.
	maxShown = 8 << 20
	// patience is how long a run waits for the one-way handlers and compensations that outlast its reply.
	patience = 5 * time.Second
)

// try calls a service, and answers with its reply and the steps of its run.
func (c *Console) try(w http.ResponseWriter, r *http.Request) error {
	asked, err := c.readTry(w, r)
	if err != nil {
		return err
	}
	reply := tryReply{RefusedEdit: c.gateway.Catalog.Refusal()}
	ctx, recording := recorder.Start(r.Context(), "request")
	t := c.trialOf(asked)
	t.Recorder = recording
	rows := new(rowCollector)
	if asked.Rows {
		t.Rows = rows
	}
	outcome, err := t.Run(ctx, c.gateway)
	recording.End()
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	recording.Wait(waiting)

	reply.addRun(recording)
	reply.addOutcome(outcome, recording)
	if asked.Rows && outcome.Fault == nil {
		reply.Table = rows.shown(recording)
		reply.Masked = reply.Masked || reply.Table.isMasked
	}
	return sendJSON(w, reply)
}

func (c *Console) readTry(w http.ResponseWriter, r *http.Request) (asked tryRequest, err error) {
	// A form on another site could not send this type.
	if mediaType, _ := mediatype.Parse(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return asked, fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
	}
	err = c.run(r, func(ctx context.Context) error {
		data, err := codec.ReadBody(ctx, w, r)
		if err == nil && json.Unmarshal(data, &asked) != nil {
			return fault.Input("the body is not a trial")
		}
		return err
	})
	if err == nil && asked.Service != sql.QueryName && !c.shows(asked.Service) {
		err = fault.New(http.StatusNotFound, "the service %.80q is not among this console's views", asked.Service)
	}
	return asked, err
}

func (c *Console) trialOf(asked tryRequest) trial.Trial {
	t := trial.Trial{Service: asked.Service, Views: c.views, Inputs: asked.Inputs, Body: []byte(asked.Body), Format: codec.XML}
	if asked.JSON {
		t.Format = codec.JSON
	}
	for _, f := range asked.Files {
		t.Files = append(t.Files, trial.File{Field: f.Field, File: types.File{Name: f.Name, ContentType: f.ContentType, Base64: f.Base64}})
	}
	return t
}

func (reply *tryReply) addRun(recording *recorder.Recorder) {
	reply.Advice = recording.Advice()
	reply.Steps = recording.Steps(maxShown)
	reply.Incomplete = recording.IsIncomplete()
}

// addOutcome must follow addRun.
func (reply *tryReply) addOutcome(outcome *trial.Outcome, recording *recorder.Recorder) {
	reply.Status = outcome.Status
	reply.Degraded = outcome.Degraded
	header := outcome.Headers()
	reply.Header = recording.MaskHeader(header)
	reply.Masked = !maps.EqualFunc(header, reply.Header, slices.Equal)
	reply.addBody(outcome.Response, recording)

	room := maxShown
	for _, f := range outcome.Files {
		shown := file{Field: f.Field, Name: recording.Mask(f.Name), ContentType: f.ContentType}
		if len(f.Base64) <= room {
			shown.Base64 = f.Base64
			room -= len(f.Base64)
		}
		reply.Files = append(reply.Files, shown)
	}
	if f := outcome.Fault; f != nil {
		message := recording.Mask(f.Message)
		reply.Fault = &shownFault{Message: message, Step: recorder.Origin(reply.Steps, message)}
		if f.Cause != nil {
			reply.Fault.Cause = recording.Mask(f.Cause.Error())
		}
	}
}

func (reply *tryReply) addBody(response codec.Response, recording *recorder.Recorder) {
	body := string(response.Body)
	mask := recording.MaskXML
	if mediaType, _ := mediatype.Parse(response.ContentType); mediatype.IsJSON(mediaType) {
		mask = recording.MaskJSON
	}
	if len(body) > maxShown {
		mask = recording.Mask // it will not be a whole document anyway
	}
	reply.Body = mask(body)
	reply.Masked = reply.Masked || reply.Body != body
	if len(reply.Body) > maxShown {
		reply.LeftOut = len(reply.Body) - maxShown
		reply.Body = reply.Body[:maxShown]
	}
}
