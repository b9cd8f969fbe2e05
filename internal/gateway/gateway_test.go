package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func nothing(context.Context) error { return nil }

func TestAdmission(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{Limits: limits.Limits{InFlight: 1}})
	first := g.Receive(t.Context(), gateway.Arrival{})
	for range 2 {
		if f := first.Run(nothing); f != nil {
			t.Fatal("a request needs one place for all its runs:", f)
		}
	}

	second := g.Receive(t.Context(), gateway.Arrival{})
	f := second.Run(func(context.Context) error {
		t.Error("a refused request was run")
		return nil
	})
	if f == nil || f.Status != http.StatusServiceUnavailable || f.HTTPHeader.Get("Retry-After") != "1" {
		t.Fatalf("got %+v", f)
	}
	second.End()
	if g.Receive(t.Context(), gateway.Arrival{}).Admit() == nil {
		t.Error("the end of a refused request has freed a place")
	}

	first.End()
	if f := g.Receive(t.Context(), gateway.Arrival{}).Admit(); f != nil {
		t.Error("the place was not given back:", f)
	}
}

func TestEachRunHasItsOwnBudgetAndAllShareTheSecrets(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{Limits: limits.Limits{Memory: 100}})
	req := g.Receive(t.Context(), gateway.Arrival{Secrets: []string{"from-the-route"}})
	defer req.End()
	spend := func(ctx context.Context) error {
		request.From(ctx).Secrets.Add("from-a-service")
		return request.From(ctx).Budget.Spend(80)
	}
	for range 2 {
		if f := req.Run(spend); f != nil {
			t.Fatal(f)
		}
	}
	f := req.Run(func(context.Context) error { return errors.New("from-the-route, from-a-service") })
	if f.Message != "[redacted], [redacted]" {
		t.Error(f.Message)
	}
}

func TestAPanicIsAFaultWhoseCauseOnlyTheLogOrAnAuthorSees(t *testing.T) {
	for _, byAuthor := range []bool{false, true} {
		var log strings.Builder
		g := gatewaytest.New(t, gatewaytest.Config{Log: &log})
		req := g.Receive(t.Context(), gateway.Arrival{ByAuthor: byAuthor})
		f := req.Run(func(context.Context) error { panic("out of range") })
		req.End()
		if f.Status != http.StatusInternalServerError || f.Message != "internal error" || !strings.Contains(f.Cause.Error(), "out of range") {
			t.Errorf("got %+v", f)
		}
		if isLogged := strings.Contains(log.String(), "out of range"); isLogged == byAuthor {
			t.Errorf("by an author: %t, and the log is %q", byAuthor, log.String())
		}
	}
}

func TestTreesEndWithTheirRunUnlessItIsRecorded(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{})
	readAfterRun := func(ctx context.Context, a gateway.Arrival) (string, error) {
		req := g.Receive(ctx, a)
		defer req.End()
		var kept xmltree.Fragment
		f := req.Run(func(ctx context.Context) error {
			document, err := xmltree.ParseString("<card>4111</card>", request.From(ctx).Budget.ReplyXML())
			kept = document.Fragment()
			return err
		})
		if f != nil {
			t.Fatal(f)
		}
		text, err := xmltree.Append(nil, kept, xmltree.Unmetered)
		return string(text), err
	}

	if text, err := readAfterRun(t.Context(), gateway.Arrival{}); !errors.Is(err, xmltree.ErrReleased) || text != "" {
		t.Errorf("a stale read gave %q, %v", text, err)
	}
	ctx, recording := recorder.Start(t.Context(), "test")
	defer recording.End()
	if text, err := readAfterRun(ctx, gateway.Arrival{Recorder: recording}); text != "<card>4111</card>" {
		t.Errorf("a recorded tree gave %q, %v", text, err)
	}
}

func TestChoosingAnOperation(t *testing.T) {
	echo := gatewaytest.Echo()
	g := gatewaytest.New(t, gatewaytest.Config{
		Services: map[string]service.Service{"a.find": echo, "b.find": echo, "a.list": echo, "2024 prices": echo},
	})
	for _, c := range []struct{ patterns, names, want string }{
		{"*", "list", "list is a.list"},
		{"*", "a.list", "list is a.list"},
		{"*", "b.find", "b.find is b.find"},
		{"a.*", "find", "find is a.find"},
		{"*", ",other,list,a.find", "list is a.list"},
		{"*", "2024 prices", "_x0032_024_x0020_prices is 2024 prices"},
		{"a.list", "anything", "list is a.list"},
		{"b.*", ",fnid", `there is no operation "fnid" here; did you mean find?`},
	} {
		op, err := g.Bind([]string{c.patterns}, catalog.Views{}).Operations().Choose(strings.Split(c.names, ",")...)
		got := fmt.Sprint(err)
		if err == nil {
			got = op.Name + " is " + op.Signature().Name
		}
		if got != c.want {
			t.Errorf("%s of %s: got %s, want %s", c.names, c.patterns, got, c.want)
		}
	}
}

func TestARoutesParamsReplaceTheClientsInputs(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{Services: map[string]service.Service{"echo": gatewaytest.Echo()}})
	op, err := g.Find("echo", "test")
	if err != nil {
		t.Fatal(err)
	}
	req := g.Receive(t.Context(), gateway.Arrival{Params: map[string]string{"text": "fixed"}})
	defer req.End()
	var got string
	f := req.Run(func(ctx context.Context) error {
		call := gateway.Call{Operation: op, Inputs: inputs.List{{Name: "text", Value: "mine"}}}
		reply, err := call.Invoke(ctx)
		got = reply.Contents.String()
		return err
	})
	if got != "<said>fixed</said>" {
		t.Error(got, f)
	}
}
