package caddymodule

import (
	"os"

	"github.com/caddyserver/caddy/v2"
)

// headroom makes the garbage collector wait longer. Go collects whenever the heap has doubled, and
// Caddy's is so small that a busy gateway would spend a tenth of its time on that. These bytes
// count as heap but are never touched. Raising GOGC instead would multiply a large heap too.
type headroom []byte

type headroomKey struct{}

func newHeadroom() caddy.Destructor {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return headroom(nil) // the operator has chosen
	}
	return make(headroom, 32<<20)
}

func (headroom) Destruct() error { return nil }
