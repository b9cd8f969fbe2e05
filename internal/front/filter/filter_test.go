package filter

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

func TestBothDirections(t *testing.T) {
	marking := gatewaytest.Rewrite("card", "hidden")
	rewrite := marking.Answer
	marking.Answer = func(ctx context.Context, m service.Message) (service.Message, error) {
		m.HTTPHeader = http.Header{"X-Is-Reply": {fmt.Sprint(m.IsReply)}}
		return rewrite(ctx, m)
	}
	g := gatewaytest.New(t, gatewaytest.Config{
		Services: map[string]service.Service{"in": gatewaytest.Rewrite("old", "newer"), "out": marking},
		Limits:   limits.Limits{ReplyBody: 200},
	})
	f := &Filter{Gateway: g, Request: "in", Response: "out"}

	for name, c := range map[string]struct {
		body, replyType, reply string
		status                 int
		want                   string
	}{
		"XML":           {"<old/>", "text/xml", "<card/>", 201, "<hidden/>"},
		"not XML":       {"<old/>", "text/plain", "<card/>", 201, "<card/>"},
		"damaged reply": {"<old/>", "text/xml", "<card>", 502, "is not XML that the filter can read"},
		"large reply":   {"<old/>", "text/xml", "<card>" + strings.Repeat("1", 200) + "</card>", 502, "reply_body limit"},
		"bad request":   {"<old>", "", "", 415, "this is not XML that can be accepted"},
	} {
		backend := func(w http.ResponseWriter, r *http.Request) error {
			body, _ := io.ReadAll(r.Body)
			if !strings.HasSuffix(string(body), "<newer/>") || r.ContentLength != int64(len(body)) || r.Header.Get("Weft-Message-Id") == "" {
				t.Errorf("%s: the backend got %s with %v", name, body, r.Header)
			}
			w.Header().Set("Content-Type", c.replyType)
			w.Header().Set("ETag", "of-the-card")
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, c.reply)
			return nil
		}
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		r.Header.Set("Content-Type", "text/xml")
		w := httptest.NewRecorder()
		if err := f.Serve(w, r, backend); err != nil || w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: got %d %s, %v", name, w.Code, w.Body, err)
		}
		if hasETag := w.Header().Get("ETag") != ""; hasETag != (name == "not XML") {
			t.Errorf("%s: the headers are %v", name, w.Header())
		}
		if isMarked := w.Header().Get("X-Is-Reply") == "true"; isMarked != (name == "XML") {
			t.Errorf("%s: the headers are %v", name, w.Header())
		}
	}
}
