package testenv

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Rental is the partners of a car broker: the user interaction service (UIS), the car
// information service (CIS) and the car parks' sensor service (CSS).
type Rental struct {
	mu sync.Mutex
	// available is the cars that CIS takes to be free, by park.
	available map[string][]string
	missNext  bool
}

func newRental() *Rental {
	return &Rental{available: map[string][]string{"l1": {"v1", "v3", "v4"}, "l2": {"v2"}}}
}

func (r *Rental) register(mux *http.ServeMux) {
	mux.HandleFunc("POST rental.example/{service}", func(w http.ResponseWriter, request *http.Request) {
		serveSOAP(w, request, func(e soapElement) (string, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			outputs, err := r.answer(request.PathValue("service")+"."+e.XMLName.Local, e.param("car"), e.param("park"))
			return rpcReply(e, "%s", outputs), err
		})
	})
}

func (r *Rental) answer(operation, car, park string) (outputs string, err error) {
	switch operation {
	case "CIS.FindAvailable":
		if len(r.available[park]) == 0 {
			return "", fmt.Errorf("no car is available at %s", park)
		}
		car, r.available[park] = r.available[park][0], r.available[park][1:]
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
	default:
		if !slices.Contains(strings.Fields("UIS.CarRequest UIS.CarHire UIS.RelKey UIS.RetKey CSS.Enter"), operation) {
			return "", fmt.Errorf("there is no operation %s", operation)
		}
	}
	return "", nil
}
