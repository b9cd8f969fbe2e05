package wss

import (
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/internal/request/limits"
)

// fingerprint tells signed messages apart.
type fingerprint [16]byte

// fingerprintOf leaves out the signature's value, since anybody can make a second valid one from one by ECDSA.
func fingerprintOf(s *signature, signer *x509.Certificate) fingerprint {
	sum := sha256.Sum256(slices.Concat(signer.RawSubjectPublicKeyInfo, s.signed))
	return fingerprint(sum[:])
}

const (
	maxRemembered = 1_000_000
	sweepInterval = 10 * time.Second
)

// Replays remembers the requests that have been accepted, until they expire. The zero value has none.
// It is safe for concurrent use.
type Replays struct {
	mu sync.Mutex
	// expiries are in seconds of Unix time.
	expiries  map[fingerprint]int64
	lastSweep time.Time
}

// Admit returns a [Refusal] for a message that it has seen. When it is full it takes no more, as
// forgetting one early would let that be repeated.
func (r *Replays) Admit(m *Verified, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.lastSweep) >= sweepInterval {
		r.lastSweep = now
		// With a margin, for a request that was verified just before it expired, and has yet to get here.
		cutoff := now.Add(-sweepInterval).Unix()
		maps.DeleteFunc(r.expiries, func(_ fingerprint, expiry int64) bool { return expiry < cutoff })
	}
	if _, isSeen := r.expiries[m.fingerprint]; isSeen {
		return Refusal(errors.New("it has been received before"))
	}
	if len(r.expiries) >= maxRemembered {
		return limits.Busy("the gateway remembers %d signed requests that have not expired, which is its limit", maxRemembered)
	}
	if r.expiries == nil {
		r.expiries = map[fingerprint]int64{}
	}
	r.expiries[m.fingerprint] = m.expires.Unix()
	return nil
}
