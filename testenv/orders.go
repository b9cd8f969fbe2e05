package testenv

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Orders is a SOAP service that checks nothing, and the handlers that a chain puts around it.
type Orders struct {
	mu      sync.Mutex
	placed  []string
	audited []string
}

// Placed returns the product and priority of each order that reached the service.
func (o *Orders) Placed() []string { return o.list(&o.placed) }

// Audited returns the ids of the messages that the audit handler was given.
func (o *Orders) Audited() []string { return o.list(&o.audited) }

// list copies one of the records under the lock.
func (o *Orders) list(of *[]string) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(*of)
}

// add appends to one of the records, and returns its new length.
func (o *Orders) add(to *[]string, entry string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	*to = append(*to, entry)
	return len(*to)
}

func (o *Orders) register(mux *http.ServeMux) {
	mux.HandleFunc("POST orders.example/", func(w http.ResponseWriter, r *http.Request) {
		serveSOAP(w, r, o.place)
	})
	mux.HandleFunc("POST handlers.example/audit", o.audit)
	mux.Handle("POST handlers.example/authenticate", chainHandler(authenticate))
	mux.Handle("POST handlers.example/validate", chainHandler(validate))
	mux.Handle("POST handlers.example/stamp", chainHandler(stamp))
}

func (o *Orders) place(order soapElement) (string, error) {
	priority := order.param("priority")
	count := o.add(&o.placed, order.param("product")+" "+priority)
	const reply = "<accepted><number>%d</number><priority>%s</priority></accepted>"
	return fmt.Sprintf(reply, 5000+count, html.EscapeString(priority)), nil
}

func (o *Orders) audit(w http.ResponseWriter, r *http.Request) {
	o.add(&o.audited, r.Header.Get("Weft-Message-Id"))
	w.WriteHeader(http.StatusAccepted)
}

// orderMessage is what the handlers read of an envelope.
type orderMessage struct {
	Token    string `xml:"Header>token"`
	Quantity string `xml:"Body>order>quantity"`
}

func authenticate(m orderMessage) (string, error) {
	if m.Token != "letmein" {
		return "", errors.New("the token is wrong")
	}
	return `<user xmlns="urn:example:orders">buyer</user>`, nil
}

func validate(m orderMessage) (string, error) {
	if quantity, err := strconv.Atoi(m.Quantity); err != nil || quantity < 1 {
		return "", errors.New("the quantity must be a whole number from 1 up")
	}
	return "", nil
}

func stamp(orderMessage) (string, error) {
	return `<checked xmlns="urn:example:orders">true</checked>`, nil
}

// chainHandler is a handler of a chain. It returns a header block to add to the message,
// or "" to leave the message as it is, or an error to refuse it.
type chainHandler func(orderMessage) (block string, err error)

func (h chainHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	changed, err := h.apply(r.Body)
	w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
	switch {
	case err != nil:
		writeFault(w, err)
	case changed == "":
		w.WriteHeader(http.StatusNoContent)
	default:
		_, _ = io.WriteString(w, changed)
	}
}

// apply returns the changed message, or "" if there is no change.
func (h chainHandler) apply(body io.Reader) (string, error) {
	message, err := io.ReadAll(body)
	if err != nil {
		return "", err
	}
	var order orderMessage
	if err := xml.Unmarshal(message, &order); err != nil {
		return "", err
	}
	block, err := h(order)
	if err != nil || block == "" {
		return "", err
	}
	return addHeaderBlock(string(message), block), nil
}

// headerEnd matches an empty Header, whose name it captures, or the end tag of a Header.
var headerEnd = regexp.MustCompile(`<((?:\w+:)?Header)/>|</(?:\w+:)?Header>`)

// addHeaderBlock edits the text, so that the rest of the message stays as it was. It returns "" if there is no Header.
func addHeaderBlock(message, block string) string {
	match := headerEnd.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	tag := match[0]
	if name := match[1]; name != "" {
		return strings.Replace(message, tag, "<"+name+">"+block+"</"+name+">", 1)
	}
	return strings.Replace(message, tag, block+tag, 1)
}
