package testenv

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// CRM is a SOAP service that keeps customers. wsdl/crm.wsdl describes it.
type CRM struct {
	mu        sync.Mutex
	customers map[int]string // their names, by id
	lastID    int
}

func newCRM() *CRM {
	return &CRM{customers: map[int]string{1: "Corner Records", 2: "Tape & Vinyl"}, lastID: 2}
}

func (c *CRM) register(mux *http.ServeMux) {
	mux.HandleFunc("POST crm.example/soap", func(w http.ResponseWriter, r *http.Request) {
		serveSOAP(w, r, func(e soapElement) (string, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			outputs, err := c.answer(e)
			return rpcReply(e, outputs), err
		})
	})
}

// answer runs an operation. The caller holds the lock.
func (c *CRM) answer(e soapElement) (outputs string, err error) {
	id, _ := strconv.Atoi(e.param("id")) // no customer has the id 0
	_, exists := c.customers[id]
	switch operation := e.XMLName.Local; {
	case operation == "listCustomers":
		for _, id := range slices.Sorted(maps.Keys(c.customers)) {
			outputs += c.customer(id)
		}
		return "<customers>" + outputs + "</customers>", nil
	case operation == "addCustomer":
		c.lastID++
		c.customers[c.lastID] = e.param("name")
		return c.customer(c.lastID), nil
	case !exists:
		return "", codedError{code: "Client.NotFound", text: fmt.Sprintf("there is no customer %d", id)}
	case operation == "removeCustomer":
		delete(c.customers, id)
		return "", nil
	}
	return c.customer(id), nil
}

func (c *CRM) customer(id int) string {
	return fmt.Sprintf("<customer><id>%d</id><name>%s</name></customer>", id, html.EscapeString(c.customers[id]))
}
