//go:build interop

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

// These need Node.js, and npm's @modelcontextprotocol/sdk under NODE_PATH.

// useTools takes rounds of calls, each call as ["name", {arguments}]. The reply has a line for each tool and each call.
func useTools(t *testing.T, client, address string, rounds ...[]string) reply {
	t.Helper()
	var lists []string
	for _, round := range rounds {
		lists = append(lists, "["+strings.Join(round, ",")+"]")
	}
	node := exec.CommandContext(t.Context(), "node", client, address)
	node.Stdin = strings.NewReader("[" + strings.Join(lists, ",") + "]")
	printed, _ := node.CombinedOutput() // the exit code tells
	return reply{t: t, status: node.ProcessState.ExitCode(), body: string(printed)}
}

func TestInteropToolsOnSpyne(t *testing.T) {
	port := freePort(t)
	spyne := &gateway{t: t, url: "http://" + startServer(t, port, exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/spyne_crm.py", port))}
	g := setup{
		files:   files{"crm.wsdl": spyne.get("/?wsdl").body},
		options: spyneFacade.options,
		routes:  "basic_auth {\nassistant " + hashOfOpen(t) + "}\nweft /mcp weft.mcp {\nviews crm.*Customer* crm.*Photo weft.query\n}",
	}.start(t)
	g.mcp("tools/list", "{}").has(http.StatusUnauthorized)

	var additions []string
	for i := range 32 {
		additions = append(additions, fmt.Sprintf(`["crm_addCustomer", {"customer": {"name": "Zoë <%d>", "credit": 1.5, "tags": {"string": ["a"]}}}]`, i))
	}
	printed := useTools(t, "testdata/mcp_client.cjs", g.url+"/mcp", additions, []string{
		`["crm_setPhoto", {"id": 20, "photo": "AAEC"}]`,
	}, []string{
		`["crm_getPhoto", {"id": 20}]`,
		`["crm_getCustomer", {"id": 999}]`,
		`["crm_getCustomer", {"id": "x"}]`,
		`["crm_addCustomer", {"customer": {"credit": 1}}]`,
		`["crm_listCustomers", {}]`,
		`["weft_query", {"sql": "select count(*) as n, sum(credit) as total from crm.listCustomers where name like :who", "who": "Zoë%"}]`,
	}).has(0,
		"tool crm_getCustomer readOnly=true Finds a customer by number.\n",
		"tool crm_addCustomer readOnly=false \n",
		"\"crm.getCustomer\" Finds a customer by number.\n  inputs: \"id\" int",
		`"name":"Zoë <31>","credit":1.5,"tags":{"string":["a"]}`,
		`crm_getPhoto fits=true result {"getPhotoResult":"AAEC"}`,
		"crm_getCustomer fits=true fault there is no customer 999",
		"crm_getCustomer fits=false fault the input id must be of type int",
		"crm_addCustomer fits=true fault a customer needs a name\n",
		`weft_query fits=true result {"row":[{"n":32,"total":48`,
	)
	if strings.Contains(printed.body, "ticket") {
		t.Error("the login's ticket is shown:", printed.body)
	}
}

func TestInteropToolsOfTheDemo(t *testing.T) {
	g, _ := startExample(t, nil)
	useTools(t, "e2e/testdata/mcp_client.cjs", g.url+"/mcp", []string{
		`["offer", {"product": "DVD"}]`,
		`["shop_prices", {}]`,
		`["orders_search", {"customer": "Café Müller"}]`,
		`["returns_file", {"order": "1002", "received": "2025-11-20", "reason": "Damaged"}]`,
		`["crm_listCustomers", {}]`,
	}).has(0, `{"inStock":"650"`, `"price":18.5`, `orders_search fits=true result {"order":[{"number":`, "returns_file fits=true result", "crm_listCustomers fits=true result")
}
