package edge

import (
	"cmp"
	"net/http"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/limits"
)

// heldReply keeps back a reply that is XML, and lets any other stream through.
type heldReply struct {
	http.ResponseWriter
	limit int64

	status int
	isHeld bool
	body   []byte
	err    error
}

func (h *heldReply) WriteHeader(status int) {
	switch mediaType, _ := backend.ParseMediaType(h.Header().Get("Content-Type")); {
	case h.status != 0:
	case status < http.StatusOK:
		h.ResponseWriter.WriteHeader(status)
	case backend.IsXML(mediaType) && status != http.StatusNotModified:
		h.status, h.isHeld = status, true
	default:
		h.status = status
		h.ResponseWriter.WriteHeader(status)
	}
}

func (h *heldReply) Write(data []byte) (int, error) {
	if h.status == 0 {
		h.WriteHeader(http.StatusOK)
	}
	if !h.isHeld {
		return h.ResponseWriter.Write(data)
	}
	if h.err != nil || int64(len(h.body)+len(data)) > h.limit {
		h.err = fault.Backend("the backend's reply is larger than the reply_body limit of %s", limits.Size(h.limit))
		return 0, h.err
	}
	h.body = append(h.body, data...)
	return len(data), nil
}

// FlushError and Unwrap are for [http.ResponseController].
func (h *heldReply) FlushError() error {
	if h.WriteHeader(http.StatusOK); h.isHeld {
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
		if aborted := recover(); aborted != nil && aborted != http.ErrAbortHandler { //nolint:errorlint // it is never wrapped
			panic(aborted)
		} else if aborted != nil || err != nil || h.err != nil {
			err = cmp.Or[error](h.err, fault.Because(err, fault.Backend("the backend's reply was cut short")))
		}
	}()
	return next()
}
