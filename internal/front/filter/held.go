package filter

import (
	"net/http"
	"strconv"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

// heldReply is the ResponseWriter of the next handler. It keeps back a reply that is XML, and
// lets any other stream through.
type heldReply struct {
	http.ResponseWriter
	limit int64

	// status is zero until the header is written.
	status int
	isHeld bool
	body   limits.Buffer
	err    error
}

func (h *heldReply) WriteHeader(status int) {
	if h.status != 0 {
		return
	}
	if status < http.StatusOK { // an interim reply
		h.ResponseWriter.WriteHeader(status)
		return
	}
	h.status = status
	h.isHeld = codec.HoldsXML(h.Header().Get("Content-Type")) && status != http.StatusNotModified
	if !h.isHeld {
		h.ResponseWriter.WriteHeader(status)
		return
	}
	if length, err := strconv.ParseInt(h.Header().Get("Content-Length"), 10, 64); err == nil && length <= h.limit {
		h.body.Expected = length
	}
}

func (h *heldReply) Write(data []byte) (int, error) {
	h.WriteHeader(http.StatusOK)
	if !h.isHeld {
		return h.ResponseWriter.Write(data)
	}
	if h.err == nil && h.body.Len()+int64(len(data)) > h.limit {
		h.err = backend.TooLarge(h.limit)
	}
	if h.err == nil {
		h.err = h.body.Append(data)
	}
	if h.err != nil {
		return 0, h.err
	}
	return len(data), nil
}

// FlushError and Unwrap are for [http.ResponseController].
func (h *heldReply) FlushError() error {
	h.WriteHeader(http.StatusOK)
	if h.isHeld {
		return nil
	}
	return http.NewResponseController(h.ResponseWriter).Flush()
}

func (h *heldReply) Unwrap() http.ResponseWriter { return h.ResponseWriter }

// run makes a fault of whatever spoils a held reply. Nothing of that has been sent, so the
// connection need not be broken, as reverse_proxy would have it.
func (h *heldReply) run(next func() error) (err error) {
	defer func() {
		if !h.isHeld {
			return
		}
		aborted := recover()
		if aborted != nil && aborted != http.ErrAbortHandler { //nolint:errorlint // it is never wrapped
			panic(aborted)
		}
		if h.err != nil {
			err = h.err
		} else if aborted != nil || err != nil {
			err = fault.Because(err, fault.Backend("the backend's reply was cut short"))
		}
	}()
	return next()
}
