package usertest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/soap"
)

// prepare checks a reply, and works out the bytes that it sends. Its File is found from folder.
func (b *backendReply) prepare(folder string) error {
	bodies := 0
	for _, given := range []string{b.Body, b.SOAP, b.File} {
		if given != "" {
			bodies++
		}
	}
	switch {
	case bodies > 1:
		return errors.New("give only one of body, soap and file")
	case b.Status != 0 && (b.Status < http.StatusOK || b.Status > 599):
		return errors.New("the status must be from 200 to 599")
	case b.Times < 0:
		return errors.New("times must be 1 or more")
	}
	var err error
	b.data, err = b.content(folder)
	return err
}

// content returns the body from whichever of File, SOAP and Body is given.
func (b *backendReply) content(folder string) ([]byte, error) {
	switch {
	case b.File != "":
		return os.ReadFile(filepath.Join(folder, b.File))
	case b.SOAP != "":
		envelope := `<soap:Envelope xmlns:soap="` + string(soap.V11) + `"><soap:Body>` + b.SOAP + `</soap:Body></soap:Envelope>`
		return []byte(envelope), nil
	case b.Charset != "":
		encoded, err := page.Encode(b.Body, b.Charset)
		return []byte(encoded), err
	}
	return []byte(b.Body), nil
}

// answers reports whether the reply is meant for a request.
func (b *backendReply) answers(method, address, body string) bool {
	words := strings.Fields(b.Request.value)
	if len(words) == 0 {
		return false
	}
	namesMethod := len(words) > 1
	if namesMethod && !strings.EqualFold(words[0], method) {
		return false
	}
	return fits(address, words[len(words)-1]) &&
		fits(body, "*"+strings.TrimSpace(b.Containing)+"*") &&
		fits(body, cmp.Or(b.Sent, "*"))
}

// fits matches a whole text, with * standing for anything.
func fits(text, pattern string) bool {
	parts := strings.Split(pattern, "*")
	text, found := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return found && text == ""
	}
	// The first place of each middle part leaves the most text for the others.
	for i := 1; found && i < len(parts)-1; i++ {
		_, text, found = strings.Cut(text, parts[i])
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

// backends is the mock of all the backends of one case. As the transport of its gateway, it
// lets nothing else be reached.
type backends struct {
	replies []*backendReply

	mu   sync.Mutex
	used map[*backendReply]int
	// unexpected are the requests that no reply answers, with their secrets masked.
	unexpected []string
	// wrongHeaders says, for a reply, how the headers of a request that it answered have differed.
	wrongHeaders map[*backendReply][]string
}

// use returns the reply to a request, and counts that. It fails as a refused connection would
// if there is none, or if the reply is Unreachable.
func (b *backends) use(ctx context.Context, method, address string, header http.Header, body []byte) (*backendReply, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	reply := b.find(method, address, string(body))
	if reply == nil {
		masked := request.From(ctx).Recorder.Mask(fmt.Sprintf("%s %s %s", method, address, body))
		b.unexpected = append(b.unexpected, strings.TrimSpace(masked))
		return nil, backend.ErrNotSent
	}
	b.used[reply]++
	for _, difference := range reply.SentHeaders.differences(header) {
		b.wrongHeaders[reply] = append(b.wrongHeaders[reply], request.From(ctx).Recorder.Mask(difference))
	}
	if reply.Unreachable {
		return nil, backend.ErrNotSent
	}
	return reply, nil
}

// find returns the first reply that fits and is not used up, or else the last that fits, or nil.
func (b *backends) find(method, address, body string) *backendReply {
	var last *backendReply
	for _, reply := range b.replies {
		if !reply.answers(method, address, body) {
			continue
		}
		if b.used[reply] < max(1, reply.Times) {
			return reply
		}
		last = reply
	}
	return last
}

// header returns the reply's headers. A Content-Type among Headers wins over Type.
func (b *backendReply) header() http.Header {
	header := http.Header{"Content-Type": {cmp.Or(b.Type, "text/xml")}}
	for name, value := range b.Headers {
		header.Set(name, value)
	}
	return header
}

// RoundTrip answers an HTTP request.
func (b *backends) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body) // it is in memory
	}
	// A real request line has neither of these.
	address := *req.URL
	address.User = nil
	address.Fragment = ""

	reply, err := b.use(req.Context(), req.Method, address.String(), req.Header, body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode:    cmp.Or(reply.Status, http.StatusOK),
		Header:        reply.header(),
		Body:          io.NopCloser(bytes.NewReader(reply.data)),
		ContentLength: int64(len(reply.data)),
		Request:       req,
	}, nil
}

// worker answers in the place of a chain's NATS workers, whose address in a case is nats:SUBJECT.
func (b *backends) worker(ctx context.Context, subject string, packet nats.Packet) (nats.Packet, error) {
	reply, err := b.use(ctx, http.MethodPost, "nats:"+subject, packet.Header, packet.Data)
	if err != nil {
		return nats.Packet{}, nats.ErrNoWorker
	}
	header := reply.header()
	header.Set(chain.StatusHeader, strconv.Itoa(reply.Status))
	return nats.Packet{Header: header, Data: reply.data}, nil
}
