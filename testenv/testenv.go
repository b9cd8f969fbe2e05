// Package testenv plays the systems that the examples call, as real HTTP servers
// on loopback. It imports nothing of Weft, so that it cannot share Weft's mistakes.
//
// [Start] runs one server that tells its hosts apart by the Host header, so a gateway reaches them
// all through an upstream that points at [Backends.Address]. Each field of [Backends] is one system,
// in a file of its own, with switches that make it misbehave and records of what it was asked.
// [StartCollector] receives the gateway's traces. Start reading at [StartAt].
package testenv

import (
	"net"
	"net/http"
	"net/http/httptest"
)

// Backends is one server that answers for several hosts.
type Backends struct {
	// Company is company.example: two branch databases, mail, weather and translation.
	Company *Company
	// Shop is shop.example, and a second site with the same parts, mirror.example.
	Shop *Shop
	// Geo is the three services that WSMED queries in "Web Service Query Service", at geo.example and terra.example.
	Geo *Geo
	// Rental is the three partners of a car broker, at rental.example.
	Rental *Rental
	// Orders is orders.example, with handlers for it at handlers.example.
	Orders *Orders
	// CRM is crm.example.
	CRM *CRM
	// Checkout is stock.example and pay.example.
	Checkout *Checkout

	server *httptest.Server
}

// Start serves the backends on a free port.
func Start() *Backends { return StartAt("127.0.0.1:0") }

// StartAt serves the backends at an address, or on a free port if that address is taken.
func StartAt(address string) *Backends {
	b := &Backends{
		Company:  &Company{},
		Shop:     &Shop{sessions: map[string]*session{}},
		Geo:      &Geo{},
		Rental:   newRental(),
		Orders:   &Orders{},
		CRM:      newCRM(),
		Checkout: &Checkout{reservations: map[int]bool{}},
	}
	mux := http.NewServeMux()
	b.Company.register(mux)
	b.Shop.register(mux)
	b.Geo.register(mux)
	b.Rental.register(mux)
	b.Orders.register(mux)
	b.CRM.register(mux)
	b.Checkout.register(mux)
	registerBilling(mux)

	b.server = httptest.NewUnstartedServer(mux)
	if wanted, err := net.Listen("tcp", address); err == nil {
		b.server.Listener.Close()
		b.server.Listener = wanted
	}
	b.server.Start()
	return b
}

// Address returns the server's host and port.
func (b *Backends) Address() string { return b.server.Listener.Addr().String() }

// Close stops the server.
func (b *Backends) Close() { b.server.Close() }
