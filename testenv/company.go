package testenv

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Company is a set of SOAP services.
type Company struct {
	// Latency is how long a call takes. Set it before the first one.
	Latency time.Duration

	mu   sync.Mutex
	mail []string
}

// Mail returns the addresses that alerts were sent to, in order.
func (c *Company) Mail() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.mail)
}

func (c *Company) register(mux *http.ServeMux) {
	hongKong := branch("stock@hk.company.example", map[string]int{"CD": 60, "DVD": 400, "Tape": 0})
	unitedStates := branch("stock@us.company.example", map[string]int{"CD": 20, "DVD": 250, "Tape": 5})
	mux.Handle("POST company.example/hk", c.soap(hongKong))
	mux.Handle("POST company.example/us", c.soap(unitedStates))
	mux.Handle("POST company.example/mail", c.soap(c.sendMail))
	mux.Handle("POST company.example/weather", c.soap(forecast))
	mux.Handle("POST company.example/translate/es", c.soap(translator("es", "contract", "contrato", "goods", "mercancías")))
	mux.Handle("POST company.example/translate/zh", c.soap(translator("zh", "contract", "合同", "goods", "货物")))
}

// soap serves an operation after the company's latency.
func (c *Company) soap(answer operation) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(c.Latency)
		serveSOAP(w, r, answer)
	})
}

var stockQuery = regexp.MustCompile(`^SELECT .* FROM Inventory WHERE Product = '((?:[^']|'')*)'$`)

// branch is the database of one office. It understands just one SQL query.
func branch(manager string, stock map[string]int) operation {
	return func(request soapElement) (string, error) {
		query := stockQuery.FindStringSubmatch(request.param("SQL"))
		if query == nil {
			return "", fmt.Errorf("syntax error in %s", request.param("SQL"))
		}
		product := strings.ReplaceAll(query[1], "''", "'")
		quantity, stocked := stock[product]
		if !stocked {
			return "", fmt.Errorf("no such product: %s", product)
		}
		row := fmt.Sprintf("<Modelname>%s</Modelname><Quantity>%d</Quantity><Manager>%s</Manager>", product, quantity, manager)
		return rpcReply(request, row), nil
	}
}

func (c *Company) sendMail(request soapElement) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mail = append(c.mail, request.param("To"))
	return rpcReply(request, "<sent>true</sent>"), nil
}

// todaysHigh is the temperature that each city's forecast starts from.
var todaysHigh = map[string]int{"Hong Kong": 27, "London": 14, "New York": 18, "Sydney": 22}

func forecast(request soapElement) (string, error) {
	high, known := todaysHigh[request.param("city")]
	var days int
	_, err := fmt.Sscan(request.param("days"), &days)
	if err != nil || !known || days < 1 || days > 7 {
		return "", fmt.Errorf("there is no forecast of %s days for %s", request.param("days"), request.param("city"))
	}
	var highs strings.Builder
	for day := range days {
		fmt.Fprintf(&highs, "<high>%d</high>", high+day%3)
	}
	return rpcReply(request, highs.String()), nil
}

// translator is a document-style service that knows a few words, each followed by its translation.
func translator(language string, words ...string) operation {
	dictionary := strings.NewReplacer(words...)
	return func(document soapElement) (string, error) {
		var parts strings.Builder
		for _, part := range document.Children {
			fmt.Fprintf(&parts, "<%s>%s</%[1]s>", part.XMLName.Local, html.EscapeString(dictionary.Replace(part.Text)))
		}
		return fmt.Sprintf(`<%s xml:lang="%s">%s</%[1]s>`, document.XMLName.Local, language, parts.String()), nil
	}
}
