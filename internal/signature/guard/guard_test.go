package guard

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/service"
)

// careless is a kind that quotes its secret input however it fails.
type careless struct{ isVerbatim bool }

func (c careless) Signature() service.Signature {
	return service.Signature{Name: "s", Verbatim: c.isVerbatim, Inputs: []service.Field{
		{Name: "password", Type: service.String, Secret: true},
		{Name: "how", Type: service.String, Optional: true, Default: "answer"},
	}}
}

func (careless) Answer(_ context.Context, call Call) (service.Message, error) {
	password := strings.Join(call.Inputs.Values("password"), "")
	reply := service.Message{Contents: service.Text(fmt.Sprint(len(call.Inputs), " inputs"))}
	switch strings.Join(call.Inputs.Values("how"), "") {
	case "fail":
		return reply, errors.New("wrong " + password)
	case "pass on":
		return reply, &service.Fault{Status: 502, Service: "inner", Message: password}
	case "panic":
		panic(password)
	}
	return reply, nil
}

func TestEveryKindIsCheckedAndMasked(t *testing.T) {
	for query, want := range map[string]string{
		"password=hunter2":             "2 inputs",
		"how=fail":                     "400 s: the input password is missing",
		"password=hunter2&how=fail":    "500 s: wrong [redacted]",
		"password=hunter2&how=pass+on": "502 inner: [redacted]",
		"password=hunter2&how=panic":   "500 s: internal error",
	} {
		given, _ := url.ParseQuery(query)
		reply, err := Standalone(careless{}).Call(t.Context(), service.Request(given))
		got := reply.Contents.String()
		if f, is := errors.AsType[*service.Fault](err); is {
			got += fmt.Sprint(f.Status, " ", f)
			if strings.Contains(fmt.Sprint(f.Cause), "hunter2") {
				t.Errorf("%s: the cause is %v", query, f.Cause)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestAVerbatimMessageIsNotReadAsInputs(t *testing.T) {
	body := service.Element("data", service.Text("which no generic message may hold"))
	reply, err := Standalone(careless{isVerbatim: true}).Call(t.Context(), service.Message{Contents: body})
	if got := reply.Contents.String(); got != "0 inputs" {
		t.Error(got, err)
	}
}
