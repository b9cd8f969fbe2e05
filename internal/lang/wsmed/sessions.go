package wsmed

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

const (
	maxSessions = 256
	maxImports  = 32
	idleTime    = 30 * time.Minute
	// These count the bytes of imported documents.
	maxSessionSize = 4 << 20
	maxTotalSize   = 64 << 20
)

// sessionKey is the hash of a session's id, so that the time of a lookup tells nothing of ids.
type sessionKey [sha256.Size]byte

func keyOf(id string) sessionKey { return sha256.Sum256([]byte(id)) }

type sessions struct {
	mu   sync.Mutex
	open map[sessionKey]*session
}

type session struct {
	used    time.Time
	imports map[string]imported // by name
}

// imported is a WSDL in a session.
type imported struct {
	operations  []guard.Kind
	size        int
	credentials *backend.Credentials
}

func (s *session) size() (bytes int) {
	for _, i := range s.imports {
		bytes += i.size
	}
	return bytes
}

func (all *sessions) expire() {
	maps.DeleteFunc(all.open, func(_ sessionKey, s *session) bool { return time.Since(s.used) > idleTime })
}

func (all *sessions) begin() (id string, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.expire()
	if len(all.open) >= maxSessions {
		return "", fault.New(http.StatusServiceUnavailable, "all %d sessions are in use; end one with EXIT_S", maxSessions)
	}
	id = rand.Text()
	all.open[keyOf(id)] = &session{used: time.Now(), imports: map[string]imported{}}
	return id, nil
}

// use runs work on a session under the lock.
func (all *sessions) use(id string, work func(*session) error) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.expire()
	s := all.open[keyOf(id)]
	if s == nil {
		return fault.Input("the session is unknown or has expired; start one with INIT")
	}
	s.used = time.Now()
	return work(s)
}

func (all *sessions) end(id string) error {
	return all.use(id, func(*session) error {
		delete(all.open, keyOf(id))
		return nil
	})
}

func errTooLarge() error {
	return fault.New(http.StatusUnprocessableEntity, "a session may import up to %d WSDLs, of %s in all", maxImports, limits.Size(maxSessionSize))
}

// add replaces any import of the same name.
func (all *sessions) add(id, name string, wsdl imported) error {
	return all.use(id, func(s *session) error {
		old, replaces := s.imports[name]
		growth := wsdl.size - old.size
		total := 0
		for _, other := range all.open {
			total += other.size()
		}
		switch {
		case s.size()+growth > maxSessionSize, !replaces && len(s.imports) == maxImports:
			return errTooLarge()
		case total+growth > maxTotalSize:
			return fault.New(http.StatusServiceUnavailable, "the open sessions have imported %s, which is all that they may", limits.Size(maxTotalSize))
		}
		s.imports[name] = wsdl
		return nil
	})
}

// services returns the operations that a session has imported.
func (all *sessions) services(id string) (services []service.Service, err error) {
	err = all.use(id, func(s *session) error {
		for _, name := range slices.Sorted(maps.Keys(s.imports)) {
			entry := s.imports[name]
			// SQL calls only those that are safe.
			caller := &backend.Caller{Credentials: entry.credentials, Safe: true}
			for _, operation := range entry.operations {
				services = append(services, sessionService{Kind: operation, caller: caller})
			}
		}
		return nil
	})
	return services, err
}
