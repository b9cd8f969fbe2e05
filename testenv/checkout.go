package testenv

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// Checkout is two JSON APIs: stock.example, which reserves goods, and pay.example, which charges cards.
type Checkout struct {
	mu           sync.Mutex
	reservations map[int]bool
	lastID       int
}

// declinedCard is the one that has no funds.
const declinedCard = "4000000000000002"

func (c *Checkout) register(mux *http.ServeMux) {
	mux.HandleFunc("POST stock.example/reservations", c.reserve)
	mux.HandleFunc("DELETE stock.example/reservations/{id}", c.release)
	mux.HandleFunc("POST pay.example/charges", charge)
}

// Reservations returns the ids of those that stand.
func (c *Checkout) Reservations() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.reservations))
}

func (c *Checkout) reserve(w http.ResponseWriter, _ *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.reservations[c.lastID] = true
	writeJSON(w, http.StatusCreated, fmt.Sprintf(`{"id": %d, "unitPrice": 1.10}`, c.lastID))
}

func (c *Checkout) release(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id, _ := strconv.Atoi(r.PathValue("id")) // none has the id 0
	if !c.reservations[id] {
		http.NotFound(w, r)
		return
	}
	delete(c.reservations, id)
	w.WriteHeader(http.StatusNoContent)
}

func charge(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Card   string
		Amount json.Number
	}
	switch err := json.NewDecoder(r.Body).Decode(&asked); {
	case err != nil:
		writeJSON(w, http.StatusBadRequest, `{"code": "MALFORMED"}`)
	case asked.Card == declinedCard:
		writeJSON(w, http.StatusPaymentRequired, `{"code": "INSUFFICIENT_FUNDS"}`)
	default:
		writeJSON(w, http.StatusCreated, fmt.Sprintf(`{"charged": %s}`, asked.Amount))
	}
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}
