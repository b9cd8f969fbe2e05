//go:build interop

package main

import (
	"strings"
	"testing"
	"time"
)

// The run fails if a gateway's reply is wrong. Its figures mean nothing at this length.
func TestInteropNginxAndWeftGiveTheSameAnswer(t *testing.T) {
	t.Chdir("../..")
	var out strings.Builder
	err := run(t.Context(), options{modules: "/usr/lib/nginx/modules", rounds: 1, period: 50 * time.Millisecond}, &out)
	if err != nil || strings.Count(out.String(), "of nginx") != 14 || strings.Count(out.String(), " times\n") != 2 || strings.Count(out.String(), "of reverse_proxy") != 2 {
		t.Errorf("%v\n%s", err, &out)
	}
	if checkMerged([]byte(`<stock sum="1"/>`), small) == nil || checkBins([]byte("<bins/>"), small) == nil {
		t.Error("a wrong reply passes")
	}
}
