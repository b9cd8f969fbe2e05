// Command demo runs Caddyfile.example against fake backends, and draws the trace
// of each request. Run it from the project's root.
//
// One process holds the backends of package testenv, a collector of traces, and Caddy.
// The Caddyfile finds the first two through environment variables. Start reading at run.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/weft/weft/caddymodule"
	"github.com/weft/weft/testenv"
)

const (
	caddyfile = "Caddyfile.example"
	// backendsAddress is that file's default, so that commands in another terminal reach the backends.
	backendsAddress = "127.0.0.1:9000"
)

// These are the bodies of some of the suggestions.
const (
	envelopeStart = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">`

	sampleOrder = envelopeStart + `<s:Header><token>letmein</token></s:Header>` +
		`<s:Body><order><product>DVD</product><quantity>500</quantity></order></s:Body></s:Envelope>`
	getBalance = envelopeStart + `<s:Body><getBalance xmlns="urn:billing"/></s:Body></s:Envelope>`
	getInvoice = envelopeStart + `<s:Body><getInvoice xmlns="urn:billing"><number>1002</number></getInvoice></s:Body></s:Envelope>`

	callTool = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "offer", "arguments": {"product": "DVD"}}}`
)

// suggestions is a format that takes the gateway's URL. The test runs each of its commands.
const suggestions = `Weft is listening. Its console is at %[1]s/console

In another terminal, try:

  curl '%[1]s/inventory?product=CD'     # two SOAP branches at once, merged
  curl '%[1]s/prices'                   # a legacy HTML price list
  curl '%[1]s/offer?product=DVD'        # a script that joins the two
  curl '%[1]s/pricelist?from=15'        # the price list as CSV, by an XSLT stylesheet
  curl '%[1]s/api/weather?days=2' -H 'Accept: application/json'
  curl '%[1]s/orders?customer=Caf%%C3%%A9+M%%C3%%BCller'  # a login, a form and three pages
  curl '%[1]s/returns' -d 'order=1002&received=2025-11-20&reason=Damaged'  # a write, through the site's form
  curl '%[1]s/api/?wsdl'
  curl '%[1]s/atlanta' -H 'Accept: text/csv'  # an SQL join: 302 SOAP calls
  curl '%[1]s/sql' -d 'sql=select name, price from shop.prices order by price'

A REST API in front of a SOAP service. Then a purchase that reserves and charges, and one that has to give the goods back:

  curl '%[1]s/customers' -H 'Content-Type: application/json' -d '{"name": "Night Owl Music"}' -i
  curl '%[1]s/customers'
  curl '%[1]s/purchases' -d 'product=Tape&quantity=3&card=4111111111111111'
  curl '%[1]s/purchases' -d 'product=Tape&quantity=3&card=4000000000000002'  # 402: declined

A SOAP service that is being taken over. Its WSDL is unchanged. One operation passes through, and a script answers the other from JSON:

  curl '%[1]s/billing?wsdl'
  curl '%[1]s/billing' -H 'Content-Type: text/xml' -d '` + getBalance + `'
  curl '%[1]s/billing' -H 'Content-Type: text/xml' -d '` + getInvoice + `'

Handlers authenticate, validate, enrich and audit an order on its way to a service that does none of that:

  curl '%[1]s/purchase' -H 'Content-Type: text/xml' -d '` + sampleOrder + `'

An assistant can use %[1]s/mcp as its MCP server. This is how it would call a tool:

  curl '%[1]s/mcp' -H 'Content-Type: application/json' -d '` + callTool + `'

A car sensor misses a departure, and one car is hired out twice. A rule notices within a second:

  curl '%[1]s/api/MissNext'
  curl '%[1]s/api/rent?customer=c2&park=l2'
  curl '%[1]s/api/rent?customer=c1&park=l2'
  curl '%[1]s/events?verdicts=violated&space=rental&after=2020-01-01T00:00:00Z&wait=5s'

Edits under examples/ take effect at once. Traces appear below. Ctrl-C stops.
`

func main() {
	port := flag.Int("port", 8080, "the port to listen on; a free one is taken if it is busy")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *port, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run serves until ctx ends.
func run(ctx context.Context, port int, out io.Writer) error {
	source, err := os.ReadFile(caddyfile)
	if err != nil {
		return fmt.Errorf("run this from the project's root: %w", err)
	}
	port, err = availablePort(port)
	if err != nil {
		return err
	}

	backends := startBackends(out)
	defer backends.Close()
	collector := testenv.StartCollector(func(spans []testenv.Span) {
		fmt.Fprint(out, "\n"+waterfall(spans))
	})
	defer collector.Close()

	store, err := os.MkdirTemp("", "weft-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)

	environment := collector.Environment()
	environment["WEFT_STORE"] = store
	environment["WEFT_PORT"] = strconv.Itoa(port)
	environment["WEFT_BACKENDS"] = backends.Address()
	if err := startCaddy(source, environment); err != nil {
		return err
	}
	fmt.Fprintf(out, suggestions, "http://127.0.0.1:"+strconv.Itoa(port))
	<-ctx.Done()
	return caddy.Stop()
}

func startBackends(out io.Writer) *testenv.Backends {
	backends := testenv.StartAt(backendsAddress)
	if backends.Address() != backendsAddress {
		fmt.Fprintf(out, "%s is busy. For caddy weft commands, first run: export WEFT_BACKENDS=%s\n",
			backendsAddress, backends.Address())
	}
	backends.Company.Latency = 40 * time.Millisecond // so that the waterfall shows what overlaps
	backends.Geo.Latency = 20 * time.Millisecond
	return backends
}

// startCaddy loads a Caddyfile in this process, whose environment it sets first.
func startCaddy(source []byte, environment map[string]string) error {
	for name, value := range environment {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	config, _, err := caddyconfig.GetAdapter("caddyfile").Adapt(source, map[string]any{"filename": caddyfile})
	if err != nil {
		return err
	}
	return caddy.Load(config, true)
}

// availablePort returns the wanted port if it is free, or else another.
// Caddy would not complain of a busy one: it shares a port with another Caddy.
func availablePort(wanted int) (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(wanted))
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return 0, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return port, listener.Close()
}
