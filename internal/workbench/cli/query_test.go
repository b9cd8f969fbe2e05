package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
)

func TestProgressIsRedrawnAndThenErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := request.Ensure(t.Context())
		defer cancel()
		var terminal strings.Builder
		stop := showProgress(&terminal, request.From(ctx).Budget)
		time.Sleep(250 * time.Millisecond)
		stop()
		const want = "\r0 calls, 0.1 s\r0 calls, 0.2 s\r\033[K"
		if got := terminal.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
