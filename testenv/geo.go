package testenv

import (
	"embed"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Overload is what a service does with calls past its capacity.
type Overload int

// The ways to be overloaded.
const (
	// Queue makes them wait their turn.
	Queue Overload = iota
	// SlowDown makes every call slower, by more than its share.
	SlowDown
	// Refuse answers 429.
	Refuse
)

// Geo has made-up data in the sizes of WSMED's query in "Web Service Query Service": 51 states,
// 250 places near an Atlanta, and 360 facts about them. Set its fields before the first call.
type Geo struct {
	Latency time.Duration
	// Capacity is how many calls each host takes at once. Zero means any number.
	Capacity int
	Overload Overload

	// Calls counts the calls that were answered.
	Calls atomic.Int64
}

//go:embed wsdl
var descriptions embed.FS

func (g *Geo) register(mux *http.ServeMux) {
	g.registerHost(mux, "geo", map[string]operation{"GetAllStates": allStates, "GetPlacesWithin": placesWithin})
	g.registerHost(mux, "terra", map[string]operation{"GetPlaceList": placeList})
}

// registerHost serves a host's WSDL and its document-style operations at one URL.
func (g *Geo) registerHost(mux *http.ServeMux, host string, operations map[string]operation) {
	url := host + ".example/" + host
	mux.HandleFunc("GET "+url, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/xml")
		http.ServeFileFS(w, r, descriptions, "wsdl/"+host+".wsdl")
	})

	namespace := "urn:example:" + host
	mux.Handle("POST "+url, g.withCapacity(func(request soapElement) (string, error) {
		name := request.XMLName.Local
		if operations[name] == nil || request.XMLName.Space != namespace {
			return "", fmt.Errorf("there is no operation %s in %s", name, request.XMLName.Space)
		}
		g.Calls.Add(1)
		items, err := operations[name](request)
		const reply = `<%[1]sResponse xmlns="%[2]s"><%[1]sResult>%[3]s</%[1]sResult></%[1]sResponse>`
		return fmt.Sprintf(reply, name, namespace, items), err
	}))
}

// withCapacity serves one host, with the latency and the overload that are set.
func (g *Geo) withCapacity(answer operation) http.Handler {
	var inFlight atomic.Int64
	// The semaphore is made at the first call, because Capacity is set after the server has started.
	turns := sync.OnceValue(func() chan struct{} {
		return make(chan struct{}, g.Capacity)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls := inFlight.Add(1)
		defer inFlight.Add(-1)

		load := float64(calls) / float64(g.Capacity)
		latency := g.Latency
		switch {
		case g.Capacity == 0:
			// There is no limit.
		case g.Overload == Queue:
			turns() <- struct{}{}
			defer func() { <-turns() }()
		case load > 1 && g.Overload == SlowDown:
			penalty := 1 + (load-1)/4
			latency = time.Duration(float64(latency) * load * penalty)
		case load > 1:
			http.Error(w, "too many requests", http.StatusTooManyRequests)
			return
		}
		time.Sleep(latency)
		serveSOAP(w, r, answer)
	})
}

var states = strings.Fields(`AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO
	MT NE NV NH NJ NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY`)

var towns = strings.Fields("Ashby Brook Cedar Dale Elmer Ford Glen Haven Irwin Joyce")

func allStates(soapElement) (string, error) {
	var items strings.Builder
	for i, state := range states {
		fmt.Fprintf(&items, "<StateInfo><State>%s</State><Rank>%d</Rank></StateInfo>", state, i+1)
	}
	return items.String(), nil
}

// placesWithin knows ten towns, 1.5 km apart, in each of the first 25 states.
func placesWithin(request soapElement) (string, error) {
	distance, err := strconv.ParseFloat(request.param("distance"), 64)
	if err != nil {
		return "", err
	}
	state := request.param("state")
	if !slices.Contains(states[:25], state) {
		return "", nil
	}

	const item = "<PlaceDistance><ToPlace>%s</ToPlace><ToState>%s</ToState><Distance>%g</Distance></PlaceDistance>"
	var items strings.Builder
	for i, town := range towns {
		away := 1.5 * float64(i+1)
		if away <= distance {
			fmt.Fprintf(&items, item, town, state, away)
		}
	}
	return items.String(), nil
}

// placeList has one fact about any place, and a second in the first 11 states.
func placeList(request soapElement) (string, error) {
	town, state, found := strings.Cut(request.param("placeName"), " ,")
	if !found {
		return "", fmt.Errorf("placeName must be like 'Dale ,GA', not %q", request.param("placeName"))
	}
	fact := func(typeID int) string {
		return fmt.Sprintf("<PlaceFacts><City>%s</City><TypeId>%d</TypeId></PlaceFacts>", html.EscapeString(town), typeID)
	}
	if slices.Contains(states[:11], state) && request.param("MaxItems") != "1" {
		return fact(1) + fact(2), nil
	}
	return fact(1), nil
}
