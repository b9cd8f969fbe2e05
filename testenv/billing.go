package testenv

import (
	"fmt"
	"net/http"
)

// invoiceTotals are by the invoices' numbers.
var invoiceTotals = map[string]string{"1001": "1250.00", "1002": "80.50"}

// registerBilling adds billing.example, a SOAP service that wsdl/billing.wsdl describes, and
// invoices.example, which has the same invoices as JSON and is to replace it.
func registerBilling(mux *http.ServeMux) {
	mux.HandleFunc("POST billing.example/soap", func(w http.ResponseWriter, r *http.Request) { serveSOAP(w, r, answerBilling) })
	mux.HandleFunc("GET invoices.example/invoices/{number}", func(w http.ResponseWriter, r *http.Request) {
		number := r.PathValue("number")
		if invoiceTotals[number] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"total": %s, "currency": "EUR", "number": %s}`, invoiceTotals[number], number)
	})
}

func answerBilling(e soapElement) (string, error) {
	if e.XMLName.Local == "getBalance" {
		return `<getBalanceResponse xmlns="urn:billing"><balance>1330.50</balance></getBalanceResponse>`, nil
	}
	number := e.param("number")
	if invoiceTotals[number] == "" {
		return "", fmt.Errorf("there is no invoice %s", number)
	}
	const reply = `<getInvoiceResponse xmlns="urn:billing"><invoice><number>%s</number><total>%s</total></invoice></getInvoiceResponse>`
	return fmt.Sprintf(reply, number, invoiceTotals[number]), nil
}
