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
	"slices"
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

func (b *backendReply) prepare(folder string) (err error) {
	b.data = []byte(b.Body)
	switch given := slices.DeleteFunc([]string{b.Body, b.SOAP, b.File}, func(text string) bool { return text == "" }); {
	case len(given) > 1:
		return errors.New("give only one of body, soap and file")
	case b.Status != 0 && (b.Status < http.StatusOK || b.Status > 599):
		return errors.New("the status must be from 200 to 599")
	case b.Times < 0:
		return errors.New("times must be 1 or more")
	case b.File != "":
		b.data, err = os.ReadFile(filepath.Join(folder, b.File))
	case b.SOAP != "":
		b.data = []byte(`<soap:Envelope xmlns:soap="` + string(soap.V11) + `"><soap:Body>` + b.SOAP + `</soap:Body></soap:Envelope>`)
	case b.Charset != "":
		encoded, err := page.Encode(b.Body, b.Charset)
		b.data = []byte(encoded)
		return err
	}
	return err
}

func (b *backendReply) answers(method, address, body string) bool {
	wanted := strings.Fields(b.Request.value)
	return len(wanted) > 0 && (len(wanted) == 1 || strings.EqualFold(wanted[0], method)) &&
		fits(address, wanted[len(wanted)-1]) && fits(body, "*"+strings.TrimSpace(b.Containing)+"*") && fits(body, cmp.Or(b.Sent, "*"))
}

// fits matches a whole text, with * standing for anything.
func fits(text, pattern string) bool {
	parts := strings.Split(pattern, "*")
	text, found := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return found && text == ""
	}
	for i := 1; found && i < len(parts)-1; i++ {
		_, text, found = strings.Cut(text, parts[i])
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

// backends plays those of one case. Nothing else can be reached.
type backends struct {
	replies []*backendReply

	mu         sync.Mutex
	used       map[*backendReply]int
	unexpected []string
}

// find takes the first reply that fits and has not been used, or else the last that fits.
func (b *backends) find(ctx context.Context, method, address string, body []byte) (*backendReply, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found *backendReply
	for _, reply := range b.replies {
		if reply.answers(method, address, string(body)) {
			if found = reply; b.used[reply] < max(1, reply.Times) {
				break
			}
		}
	}
	if found == nil {
		b.unexpected = append(b.unexpected, strings.TrimSpace(request.From(ctx).Recorder.Mask(fmt.Sprintf("%s %s %s", method, address, body))))
	} else if b.used[found]++; !found.Unreachable {
		return found, nil
	}
	return nil, backend.ErrNotSent
}

func (b *backendReply) header() http.Header {
	header := http.Header{"Content-Type": {cmp.Or(b.Type, "text/xml")}}
	for name, value := range b.Headers {
		header.Set(name, value)
	}
	return header
}

func (b *backends) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body) // it is in memory
	}
	address := *request.URL
	address.User, address.Fragment = nil, ""
	reply, err := b.find(request.Context(), request.Method, address.String(), body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: cmp.Or(reply.Status, http.StatusOK), Header: reply.header(), Request: request,
		Body: io.NopCloser(bytes.NewReader(reply.data)), ContentLength: int64(len(reply.data)),
	}, nil
}

// worker plays those of a chain.
func (b *backends) worker(ctx context.Context, subject string, request nats.Packet) (nats.Packet, error) {
	reply, err := b.find(ctx, http.MethodPost, "nats:"+subject, request.Data)
	if err != nil {
		return nats.Packet{}, nats.ErrNoWorker
	}
	header := reply.header()
	header.Set(chain.StatusHeader, strconv.Itoa(reply.Status))
	return nats.Packet{Header: header, Data: reply.data}, nil
}
