package codec

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

// trustedLength is the largest Content-Length for which memory is taken before the body has come.
const trustedLength = 64 << 10

// ReadBody reads the body of an HTTP request, within the limits and the deadline of ctx.
func ReadBody(ctx context.Context, w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil || r.ContentLength == 0 {
		return nil, nil
	}
	budget := request.From(ctx).Budget
	if r.ContentLength > budget.RequestBody {
		return nil, budget.BodyTooLarge()
	}
	coding := strings.ToLower(r.Header.Get("Content-Encoding"))
	isGzip := coding == "gzip" || coding == "x-gzip"
	if !isGzip && coding != "" && coding != "identity" {
		return nil, fault.New(http.StatusUnsupportedMediaType, "the Content-Encoding must be gzip or none, not %.40q", coding)
	}

	// A context cannot interrupt a read, so a client that stalls needs a deadline on its
	// connection. Not every server has those.
	connection := http.NewResponseController(w)
	deadline, _ := ctx.Deadline()
	_ = connection.SetReadDeadline(deadline)

	buffer := limits.Buffer{Payer: budget}
	// A client must send a large body, and not just announce it, to take memory from others.
	if r.ContentLength <= trustedLength {
		buffer.Expected = r.ContentLength
	}
	if err := fill(&buffer, r.Body, isGzip, budget.RequestBody); err != nil {
		return nil, fault.Or(err, readFault(err))
	}
	if buffer.Len() > budget.RequestBody {
		return nil, budget.BodyTooLarge()
	}
	// After a failure it stays, since the server goes on to drain the body.
	_ = connection.SetReadDeadline(time.Time{})
	return buffer.Bytes()
}

func fill(buffer *limits.Buffer, body io.Reader, isGzip bool, limit int64) error {
	if isGzip {
		expanded, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body = expanded
	}
	return buffer.Fill(body, limit)
}

func readFault(err error) *service.Fault {
	if cut, is := errors.AsType[*http.MaxBytesError](err); is {
		return fault.New(http.StatusRequestEntityTooLarge, "the body is larger than the server's limit of %s", limits.Size(cut.Limit))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(http.StatusRequestTimeout, "the body did not arrive within the timeout")
	}
	return fault.Because(err, fault.Input("the body is cut short or damaged"))
}
