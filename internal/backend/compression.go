package backend

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

// Decompress undoes a reply's Content-Encoding, within the request's limits.
func Decompress(body []byte, header http.Header, budget *limits.Budget) (_ []byte, err error) {
	if len(body) == 0 {
		return body, nil
	}
	var expanded io.Reader
	switch coding := strings.ToLower(header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		expanded, err = newGzipStream(body)
	case "deflate":
		expanded = newDeflateStream(body)
	case "br", "zstd":
		return nil, fault.Backend("the backend's reply is compressed with %s, which was not asked for", coding)
	default: // old servers put a charset or "none" here
		return body, nil
	}
	if err != nil {
		return nil, fault.Because(err, fault.Backend("the backend's reply cannot be decompressed"))
	}
	return ReadAll(expanded, -1, budget)
}

// newDeflateStream also reads a stream without its zlib wrapper, which old servers send and browsers take.
func newDeflateStream(body []byte) io.Reader {
	wrapped, err := zlib.NewReader(bytes.NewReader(body))
	if err != nil {
		return flate.NewReader(bytes.NewReader(body))
	}
	return wrapped
}

// gzipStream ignores what follows the last member, as browsers do. That is often a line end
// or a comment, which a script has printed after its compressed output.
type gzipStream struct {
	rest   *bytes.Buffer
	member *gzip.Reader
}

var gzipMagic = []byte{0x1f, 0x8b}

func newGzipStream(body []byte) (*gzipStream, error) {
	s := &gzipStream{rest: bytes.NewBuffer(body), member: new(gzip.Reader)}
	return s, s.startMember()
}

func (s *gzipStream) startMember() error {
	err := s.member.Reset(s.rest)
	s.member.Multistream(false)
	return err
}

func (s *gzipStream) Read(p []byte) (int, error) {
	n, err := s.member.Read(p)
	if errors.Is(err, io.EOF) && bytes.HasPrefix(s.rest.Bytes(), gzipMagic) {
		return n, s.startMember()
	}
	return n, err
}
