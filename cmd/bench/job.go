package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The sizes of one reply, in KB.
const (
	small = 2
	large = 200
	huge  = 10 * large
)

// slowPath is how long the slowest of the three replies takes when latency is measured.
const slowPath = 50 * time.Millisecond

// depots are the three sources whose replies are merged.
var depots = []string{"leeds", "porto", "turin"}

type part struct {
	Code  string `xml:"code,attr"`
	Bin   string `xml:"bin"`
	Label string `xml:"label"`
	Count int    `xml:"count"`
	Mass  struct {
		Unit  string `xml:"unit,attr"`
		Value string `xml:",chardata"`
	} `xml:"mass"`
}

// stock is a depot's reply, and also the merged one, which alone has a sum.
type stock struct {
	XMLName xml.Name `xml:"stock"`
	Sum     int      `xml:"sum,attr,omitempty"`
	Parts   []part   `xml:"part"`
}

// stockOf makes a depot's reply, which is always the same and of about that size.
func stockOf(depot string, kilobytes int) stock {
	target := kilobytes<<10 - 100 // leaves room for the root, and for the last part to run over
	var s stock
	size := 0
	for size < target {
		p := partOf(depot, len(s.Parts))
		written, _ := xml.Marshal(p) // strings and numbers cannot fail
		s.Parts = append(s.Parts, p)
		size += len(written)
	}
	return s
}

func partOf(depot string, n int) part {
	p := part{
		Code:  fmt.Sprint(depot, "/", n),
		Bin:   fmt.Sprintf("B-%07d", n),
		Label: fmt.Sprint("Nut & washer ", n),
		Count: n % 89,
	}
	p.Mass.Unit = "kg"
	p.Mass.Value = fmt.Sprint(n%300, ".25")
	return p
}

// checkMerged keeps a gateway from looking cheap by giving the wrong answer.
func checkMerged(reply []byte, kilobytes int) error {
	var got, want stock
	if err := xml.Unmarshal(reply, &got); err != nil {
		return err
	}
	for _, depot := range depots {
		want.Parts = append(want.Parts, stockOf(depot, kilobytes).Parts...)
	}
	for _, p := range want.Parts {
		want.Sum += p.Count
	}
	if got.Sum != want.Sum || !slices.Equal(got.Parts, want.Parts) {
		return fmt.Errorf("the reply has %d parts that sum to %d, and should have %d that sum to %d",
			len(got.Parts), got.Sum, len(want.Parts), want.Sum)
	}
	return nil
}

// startBackend serves /DEPOT/KB, and /DEPOT/slow, echoes SOAP calls, and throws away spans.
func startBackend() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	})
	mux.HandleFunc("/proxy", echo)
	for i, depot := range depots {
		for _, kilobytes := range []int{small, large, huge} {
			mux.Handle("/"+depot+"/"+strconv.Itoa(kilobytes), stockHandler(depot, kilobytes, 0))
		}
		delay := slowPath - time.Duration(i)*10*time.Millisecond // the first depot is the slowest
		mux.Handle("/"+depot+"/slow", stockHandler(depot, small, delay))
	}
	return httptest.NewServer(mux)
}

// stockHandler encodes its reply only once, so that the backend takes little of the machine.
func stockHandler(depot string, kilobytes int, delay time.Duration) http.HandlerFunc {
	body := sync.OnceValue(func() []byte {
		written, _ := xml.Marshal(stockOf(depot, kilobytes)) // strings and numbers cannot fail
		return written
	})
	return func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(delay)
		w.Header().Set("Content-Type", "text/xml")
		w.Header().Set("Content-Length", strconv.Itoa(len(body())))
		_, _ = w.Write(body()) // the load stops in mid-request
	}
}
