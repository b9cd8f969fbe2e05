package validate

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/service"
)

func TestAFaultHasEveryFindingAndNoSecret(t *testing.T) {
	ctx, cancel := request.Ensure(t.Context())
	defer cancel()
	// The value is cut before the secret ends, so masking the message afterwards would miss it.
	secret := strings.Repeat("k", 100)
	request.From(ctx).Secrets.Add(secret)
	s := load(t, root(anyOf(`<x:element name="a" type="x:int"/><x:element name="password" type="x:int"/>`)))

	err := s.Enforce(ctx, parse(t, `<r><a>&lt;</a><a>`+secret+`</a><password>hunter2</password></r>`), http.StatusBadGateway, "the reply")
	const want = `the reply is not valid: /r/a: "<" must be of type int; /r/a[2]: "[redacted]" must be of type int; ` +
		`/r/password: "[redacted]" must be of type int`
	f, _ := errors.AsType[*service.Fault](err)
	if f == nil || f.Status != http.StatusBadGateway || f.Message != want {
		t.Fatalf("got %v", err)
	}
	const first = `<finding><path>/r/a</path><rule>must be of type int</rule><value>&lt;</value></finding>`
	if detail := f.Detail.String(); !strings.HasPrefix(detail, first) || strings.Count(detail, "<value>[redacted]</value>") != 2 {
		t.Errorf("got %s", detail)
	}
}

func TestAPassedDeadlineIsNoVerdict(t *testing.T) {
	ctx, cancel := request.Ensure(t.Context())
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, 0)
	defer cancel()
	err := load(t, root("")).Enforce(ctx, parse(t, `<r/>`), http.StatusBadRequest, "the request")
	if f, _ := errors.AsType[*service.Fault](err); f == nil || f.Status != http.StatusGatewayTimeout {
		t.Errorf("got %v", err)
	}
}
