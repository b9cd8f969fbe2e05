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
	"sync"
)

// Orders is a SOAP service that checks nothing, and the handlers that a chain puts around it.
type Orders struct {
	mu              sync.Mutex
	placed, audited []string
}

// Placed returns the product and priority of each order that reached the service.
func (o *Orders) Placed() []string { return o.list(&o.placed) }

// Audited returns the ids of the messages that the audit handler was given.
func (o *Orders) Audited() []string { return o.list(&o.audited) }

func (o *Orders) list(of *[]string) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(*of)
}

func (o *Orders) add(to *[]string, entry string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	*to = append(*to, entry)
	return len(*to)
}

func (o *Orders) register(mux *http.ServeMux) {
	mux.HandleFunc("POST orders.example/", func(w http.ResponseWriter, r *http.Request) {
		serveSOAP(w, r, func(order soapElement) (string, error) {
			priority := order.param("priority")
			number := o.add(&o.placed, order.param("product")+" "+priority)
			return fmt.Sprintf("<accepted><number>%d</number><priority>%s</priority></accepted>", 5000+number, html.EscapeString(priority)), nil
		})
	})
	mux.HandleFunc("POST handlers.example/audit", func(w http.ResponseWriter, r *http.Request) {
		o.add(&o.audited, r.Header.Get("Weft-Message-Id"))
		w.WriteHeader(http.StatusAccepted)
	})
	mux.Handle("POST handlers.example/authenticate", handler(func(m handled) (string, error) {
		if m.Token != "letmein" {
			return "", errors.New("the token is wrong")
		}
		return `<user xmlns="urn:example:orders">buyer</user>`, nil
	}))
	mux.Handle("POST handlers.example/validate", handler(func(m handled) (string, error) {
		if quantity, err := strconv.Atoi(m.Quantity); err != nil || quantity < 1 {
			return "", errors.New("the quantity must be a whole number from 1 up")
		}
		return "", nil
	}))
	mux.Handle("POST handlers.example/stamp", handler(func(handled) (string, error) {
		return `<checked xmlns="urn:example:orders">true</checked>`, nil
	}))
}

type handled struct {
	Token    string `xml:"Header>token"`
	Quantity string `xml:"Body>order>quantity"`
}

var headerEnd = regexp.MustCompile(`<((?:\w+:)?Header)/>|</((?:\w+:)?Header)>`)

// handler adds the header block that decide returns, if any.
func handler(decide func(handled) (block string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var (
			m     handled
			block string
		)
		message, err := io.ReadAll(r.Body)
		if err == nil {
			err = xml.Unmarshal(message, &m)
		}
		if err == nil {
			block, err = decide(m)
		}
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		switch end := headerEnd.FindSubmatchIndex(message); {
		case err != nil:
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprintf(w, envelope, clientFault(err))
		case block == "" || end == nil:
			w.WriteHeader(http.StatusNoContent)
		case end[2] >= 0:
			fmt.Fprintf(w, "%s<%s>%s</%[2]s>%[4]s", message[:end[0]], message[end[2]:end[3]], block, message[end[1]:])
		default:
			fmt.Fprintf(w, "%s%s%s", message[:end[0]], block, message[end[0]:])
		}
	}
}
