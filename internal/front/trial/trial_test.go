package trial

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/service"
)

func TestTrials(t *testing.T) {
	failing := gatewaytest.Echo()
	failing.Answer = func(context.Context, service.Message) (service.Message, error) {
		return service.Message{}, errors.New("db.internal is down")
	}
	var log strings.Builder
	g := gatewaytest.New(t, gatewaytest.Config{
		Services: map[string]service.Service{"echo": gatewaytest.Echo(), "failing": failing},
		Log:      &log,
	})
	text := url.Values{"text": {"a"}}
	for want, trial := range map[string]Trial{
		`200 {"said":"a"}`:                           {Service: "echo", Inputs: text, Format: codec.JSON},
		"<said>a b</said>":                           {Service: "echo", Inputs: text, Body: []byte(`<data><namevaluepair name="text">b</namevaluepair></data>`)},
		"400 <?xml":                                  {Service: "echo"},
		"cause: db.internal is down":                 {Service: "failing", Inputs: text},
		"echo has no input test; did you mean text?": {Service: "echo", Inputs: url.Values{"test": {"a"}}},
		"unknown service ecko; did you mean echo?":   {Service: "ecko"},
		"unknown service e*":                         {Service: "e*"},
	} {
		outcome, err := trial.Run(t.Context(), g)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(outcome.Status, " ", string(outcome.Body))
		}
		if err == nil && outcome.Fault != nil {
			got += fmt.Sprint("cause: ", outcome.Fault.Cause)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if log.Len() > 0 {
		t.Error("an author's faults are in the log:", log.String())
	}
}
