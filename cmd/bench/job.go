package main

import (
	"bytes"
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

type stock struct {
	XMLName xml.Name `xml:"stock"`
	Sum     int      `xml:"sum,attr,omitempty"`
	Parts   []part   `xml:"part"`
}

func stockOf(depot string, kilobytes int) (s stock) {
	for size := 0; size < kilobytes<<10-100; {
		n := len(s.Parts)
		p := part{Code: fmt.Sprint(depot, "/", n), Bin: fmt.Sprintf("B-%07d", n), Label: fmt.Sprint("Nut & washer ", n), Count: n % 89}
		p.Mass.Unit, p.Mass.Value = "kg", fmt.Sprint(n%300, ".25")
		written, _ := xml.Marshal(p) // strings and numbers cannot fail
		s.Parts, size = append(s.Parts, p), size+len(written)
	}
	return s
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
		return fmt.Errorf("the reply has %d parts that sum to %d, and should have %d that sum to %d", len(got.Parts), got.Sum, len(want.Parts), want.Sum)
	}
	return nil
}

// startBackend serves /DEPOT/KB, and /DEPOT/slow, and throws away spans.
func startBackend() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/traces", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for i, depot := range depots {
		serve := func(name string, kilobytes int, delay time.Duration) {
			body := sync.OnceValue(func() []byte {
				var written bytes.Buffer
				_ = xml.NewEncoder(&written).Encode(stockOf(depot, kilobytes)) // strings and numbers cannot fail
				return written.Bytes()
			})
			mux.HandleFunc("/"+depot+"/"+name, func(w http.ResponseWriter, _ *http.Request) {
				time.Sleep(delay)
				w.Header().Set("Content-Type", "text/xml")
				w.Header().Set("Content-Length", strconv.Itoa(len(body())))
				_, _ = w.Write(body()) // the load stops in mid-request
			})
		}
		for _, kilobytes := range []int{small, large, huge} {
			serve(strconv.Itoa(kilobytes), kilobytes, 0)
		}
		serve("slow", small, slowPath-time.Duration(i)*10*time.Millisecond)
	}
	return httptest.NewServer(mux)
}
