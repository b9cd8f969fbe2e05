package caddymodule

import (
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/caddyserver/caddy/v2"
)

// headroom makes the garbage collector wait longer. Go collects whenever the heap has doubled, and
// Caddy's is so small that a busy gateway would spend a tenth of its time on that. These bytes
// count as heap but are never touched. Raising GOGC instead would multiply a large heap too.
type headroom []byte

type headroomKey struct{}

const headroomSize = 32 << 20

func newHeadroom() caddy.Destructor { return headroomUnder(memlimit.FromCgroup) }

// headroomUnder returns none if the process has a memory limit, since the headroom would count
// against that and take its room from requests. It asks the cgroup and not the runtime, because
// where the cgroup has no limit, Caddy gives the runtime one from the machine's whole memory.
func headroomUnder(cgroupLimit memlimit.Provider) headroom {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil // the operator has chosen
	}
	if _, err := cgroupLimit(); err == nil {
		return nil
	}
	return make(headroom, headroomSize)
}

func (headroom) Destruct() error { return nil }
