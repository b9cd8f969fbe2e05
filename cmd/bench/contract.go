package main

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// restock is a SOAP call of about 2 KB. The backend answers it with itself.
func restock() string {
	written, _ := xml.Marshal(stockOf(depots[0], small)) // strings and numbers cannot fail
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>` +
		`<d:restock xmlns:d="urn:depot">` + string(written) + `</d:restock></s:Body></s:Envelope>`
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the load stops in mid-request
	w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
}

// contract compares what a SOAP call costs through reverse_proxy and through a contract, in one Caddy.
func (b *bench) contract() error {
	caddy, err := b.startCaddy()
	if err != nil {
		return err
	}
	defer caddy.stop()
	call := restock()
	j := job{
		title:       fmt.Sprintf("CPU for a SOAP call of %d KB", small),
		baseline:    "reverse_proxy",
		connections: 16,
		send:        func(url string, into io.Writer) error { return b.send(http.MethodPost, url, call, into) },
		check: func(reply []byte) error {
			if string(reply) != call {
				return errors.New("the reply is not what the backend has sent")
			}
			return nil
		},
	}
	return b.compare(j, []contender{{name: "reverse_proxy", server: caddy, path: "/proxy"}, {name: "A contract", server: caddy, path: "/contract"}})
}
