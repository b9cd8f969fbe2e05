package fault

import (
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/weft/weft/service"
)

func TestAnyErrorBecomesAFaultThatCanBeSent(t *testing.T) {
	for want, err := range map[string]error{
		"502 502 down":                   fmt.Errorf("wrapped: %w", Backend("down")),
		"402 Declined no":                &service.Fault{Status: 402, Code: "Declined", Message: "no"},
		"500 500 no status":              &service.Fault{Message: "no status"},
		"500 500 no failure":             &service.Fault{Status: 200, Message: "no failure"},
		"504 504 the deadline passed":    context.DeadlineExceeded,
		"499 499 the call was cancelled": context.Canceled,
		"500 500 EOF":                    io.EOF,
	} {
		f := From(err)
		if got := fmt.Sprint(f.Status, " ", f.Code, " ", f.Message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFromLeavesASharedFaultAlone(t *testing.T) {
	shared := Backend("down")
	From(shared).Task = "mine"
	if shared.Task != "" {
		t.Error("it was changed")
	}
}
