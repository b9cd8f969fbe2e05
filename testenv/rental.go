package testenv

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"sync"
)

// Rental is the partners of a car broker: the user interaction service (UIS), the car
// information service (CIS) and the car parks' sensor service (CSS).
type Rental struct {
	mu sync.Mutex
	// available is the cars that CIS takes to be free, by park.
	available map[string][]string
	// missNext makes the sensor overlook the next departure.
	missNext bool
}

func newRental() *Rental {
	return &Rental{available: map[string][]string{"l1": {"v1", "v3", "v4"}, "l2": {"v2"}}}
}

func (r *Rental) register(mux *http.ServeMux) {
	mux.HandleFunc("POST rental.example/{service}", func(w http.ResponseWriter, request *http.Request) {
		serveSOAP(w, request, func(e soapElement) (string, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			name := request.PathValue("service") + "." + e.XMLName.Local
			outputs, err := r.answer(name, e.param("car"), e.param("park"))
			return rpcReply(e, outputs), err
		})
	})
}

// answer runs an operation, which is named as "SERVICE.Operation". The caller holds the lock.
func (r *Rental) answer(operation, car, park string) (outputs string, err error) {
	switch operation {
	case "CIS.FindAvailable":
		if len(r.available[park]) == 0 {
			return "", fmt.Errorf("no car is available at %s", park)
		}
		car = r.available[park][0]
		r.available[park] = r.available[park][1:]
		return "<car>" + html.EscapeString(car) + "</car>", nil
	case "CIS.Available":
		if !slices.Contains(r.available[park], car) {
			r.available[park] = append(r.available[park], car)
		}
	case "CSS.MissNext":
		r.missNext = true
	case "CSS.Depart":
		if r.missNext {
			r.missNext = false
			return "", errors.New("no car was seen to leave")
		}
	case "UIS.CarRequest", "UIS.CarHire", "UIS.RelKey", "UIS.RetKey", "CSS.Enter":
		// These do nothing. Their calls matter only as events for the rules.
	default:
		return "", fmt.Errorf("there is no operation %s", operation)
	}
	return "", nil
}
