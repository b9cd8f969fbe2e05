//go:build interop

package e2e

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// TestInteropOpenAPI needs kin-openapi's validate command.
func TestInteropOpenAPI(t *testing.T) {
	g, _ := startExample(t, nil)
	path := filepath.Join(g.dir, "openapi.json")
	for _, route := range []string{"/api/", "/orders", "/sql", "/wsmed/", "/customers", "/purchases"} {
		if err := os.WriteFile(path, []byte(g.get(route+"?openapi").body), 0o644); err != nil {
			t.Fatal(err)
		}
		output(t, "validate", path)
	}
}

// checkReplies holds replies to a route's "openapi" or "wsdl". It returns the calls that got a fault, and the
// operations that were not called. It needs Debian's python3-jsonschema and python3-lxml.
func checkReplies(t *testing.T, description, route string, calls ...string) string {
	t.Helper()
	return output(t, "/usr/bin/python3", append([]string{"-c", repliesChecker, description, route}, calls...)...)
}

//go:embed testdata/replies.py
var repliesChecker string

var descriptions = []string{"openapi", "wsdl"}

const smallOrder = "<order><product>DVD</product><quantity>1</quantity></order>"

var exampleCalls = []string{
	"CarRequest?customer=c1&park=l1", "FindAvailable?park=l1", "CarHire?customer=c1&park=l1&car=v1", "RelKey?car=v1&customer=c1&park=l1",
	"Depart?car=v1&park=l1", "Enter?car=v1&park=l1", "RetKey?car=v1&park=l1", "Available?car=v1&park=l1",
	"rent?customer=c2&park=l2", "giveBack?car=v2&park=l2", "tellFleet?rule=A3&car=v2", "MissNext",
	"addCustomer?name=Ann", "createCustomer?name=Bo", "getCustomer?id=1", "listCustomers", "removeCustomer?id=1", "deleteCustomer?id=2",
	"getBalance", "getInvoice?number=1001", "invoice?number=1002",
	"GetAllStates", "GetPlacesWithin?place=Atlanta&state=GA&distance=5&placeTypeToFind=City",
	"GetPlaceList?placeName=Ashby+,GA&MaxItems=1&imagePresence=true", "atlanta", "near?state=GA&within=5",
	"prices", "main.quote?name=Tape", "mirror.quote?name=Tape", "parts.quote?name=Tape", "search?customer=Caf%C3%A9+M%C3%BCller",
	"orders.signIn", "returns.signIn", "file?order=1002&received=2025-11-20&reason=Damaged",
	"buy?product=Tape&quantity=3&card=4111111111111111", "inventory?product=DVD", "offer?product=DVD", "translate?<text><deal><p>contract</p></deal></text>",
	"checkOrder", "enrichOrder?" + smallOrder, "stampReply", "weather?days=2", "weather?days=x",
}

func TestInteropEveryReplyFitsItsRoutesDescriptions(t *testing.T) {
	for _, description := range descriptions {
		t.Run("the examples' "+description, func(t *testing.T) {
			g, _ := startExample(t, nil)
			// checkOrder wants credentials in a SOAP header.
			want := "fault: checkOrder\nfault: weather?days=x"
			calls := exampleCalls
			// pricelist gives bare text, for format raw. Weft's WSDL describes only elements.
			if description == "wsdl" {
				want += "\nnot called: pricelist"
			} else {
				calls = append(slices.Clip(calls), "pricelist?from=15")
			}
			if got := checkReplies(t, description, g.url+"/api/", calls...); got != want {
				t.Error(got)
			}
		})
		t.Run("the store's "+description, func(t *testing.T) {
			g, _ := startStore(t, parts, "")
			if got := checkReplies(t, description, g.url+"/api/", "getParts", "order?sku=A1", "scan?page=AAAA&cover=AAAA&photo=AAAA"); got != "" {
				t.Error(got)
			}
		})
	}
}

func TestInteropEncodedArraysWithPHP(t *testing.T) {
	g := setup{
		files:   files{"grid.wsdl": read(t, "testdata/grid.wsdl")},
		options: "upstream php.test {\nto " + startPHP(t) + "\n}\nservice grid.* {\nvalidate request reply\n}",
	}.start(t)
	var clients sync.WaitGroup
	for _, c := range []struct{ operation, body, want string }{
		{"transpose", `{"grid":[[1,2,3],[4,null,6]]}`, `{"grid":[[1,4],[2,null],[3,6]]}`},
		{"square", `{"size":1}`, `{"grid":[[1]]}`},
		{"inspect", `{"value":[7]}`, `{"value":["array",[7]]}`},
		{"inspect", `{"value":[]}`, `{"value":["array",[]]}`},
		{"inspect", `{"value":[[1.5,"a"],[true]]}`, `{"value":["array",[[1.5,"a"],[true]]]}`},
		{"inspect", `{"value":{"a":1,"b":[2],"c":{"d":true},"e":[]}}`, `{"value":["object",{"a":1,"b":[2],"c":{"d":true},"e":[]}]}`},
		{"inspect", `{"value":7}`, `{"value":["integer",7]}`},
		{"inspect", `{"value":"7"}`, `{"value":["string","7"]}`},
	} {
		clients.Go(func() { g.post("/"+c.operation, "application/json", c.body, acceptJSON).is(c.want) })
	}
	clients.Wait()
	for _, description := range descriptions {
		if got := checkReplies(t, description, g.url+"/", "square?size=2", "inspect?value=a"); got != "not called: transpose" {
			t.Error(got)
		}
	}
}

// TestInteropScriptSchema needs xmllint.
func TestInteropScriptSchema(t *testing.T) {
	arguments := []string{"--noout", "--nonet", "--schema", "../schemas/wsipl.xsd"}
	top, _ := filepath.Glob("../examples/*.wsipl")
	nested, _ := filepath.Glob("../examples/*/*.wsipl")
	if got := output(t, "xmllint", append(append(arguments, top...), nested...)...); len(top) == 0 || strings.Count(got, " validates") != len(top)+len(nested) {
		t.Error(got)
	}
	isValid := func(source string) bool {
		xmllint := exec.CommandContext(t.Context(), "xmllint", append(arguments, "-")...)
		xmllint.Stdin = strings.NewReader(source)
		return xmllint.Run() == nil
	}
	for _, page := range manualPages() {
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			if strings.HasSuffix(block[2], ".wsipl") && !isValid(block[3]) {
				t.Error(page, block[2], "does not validate")
			}
		}
	}
	for _, wrong := range []string{`<w:cal/>`, `<w:call styl="DOC"/>`, `<w:if/>`, `<own/>`, `<w:compose><own><w:value-of/></own></w:compose>`} {
		if isValid(oneTask(wrong)) {
			t.Error(wrong, "validates")
		}
	}
}
