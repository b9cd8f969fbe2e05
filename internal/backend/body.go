package backend

import (
	"bytes"
	"io"
	"net/http"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

func readBody(response *http.Response, budget *limits.Budget) ([]byte, error) {
	body, err := ReadAll(response.Body, response.ContentLength, budget)
	if err != nil {
		return nil, err
	}
	return Decompress(body, response.Header, budget)
}

// Buffered is a response body that ReadAll has already read and charged for.
type Buffered struct {
	*bytes.Buffer
}

// Close does nothing.
func (Buffered) Close() error { return nil }

// TooLarge is the fault for a reply that passes the reply_body limit.
func TooLarge(limit int64) error {
	return fault.Backend("the backend's reply is larger than the reply_body limit of %s", limits.Size(limit))
}

// ReadAll reads a reply's body within the request's limits. The length is -1 if
// it is not known.
func ReadAll(body io.Reader, length int64, budget *limits.Budget) ([]byte, error) {
	if buffered, is := body.(Buffered); is {
		return buffered.Bytes(), nil
	}
	if body == http.NoBody {
		return nil, nil
	}
	if length > budget.ReplyBody {
		return nil, TooLarge(budget.ReplyBody)
	}
	buffer := limits.Buffer{Payer: budget, Expected: length}
	if err := buffer.Fill(body, budget.ReplyBody); err != nil {
		return nil, fault.Or(err, fault.Because(err, fault.Transient(fault.Backend("the backend's reply was cut short"))))
	}
	if buffer.Len() > budget.ReplyBody {
		return nil, TooLarge(budget.ReplyBody)
	}
	return buffer.Bytes()
}
