package main

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
)

// stylesheet has both gateways run config/bins.xsl, which groups, sorts and maps the three replies.
func (b *bench) stylesheet(nginx, caddy *server, kilobytes, connections int) error {
	j := job{title: fmt.Sprintf("CPU for a stylesheet, 3 x %d KB", kilobytes), baseline: "nginx", connections: connections, send: b.get}
	j.check = func(reply []byte) error { return checkBins(reply, kilobytes) }
	size := strconv.Itoa(kilobytes)
	return b.compare(j, []contender{
		{name: "nginx, njs and libxslt", server: nginx, path: "/bins/" + size},
		{name: "Weft", server: caddy, path: "/weft/bins" + size},
	})
}

// bin is what the stylesheet makes of the parts that share one.
type bin struct {
	Number string `xml:"number,attr"`
	Total  int    `xml:"total,attr"`
	Label  string `xml:"label"`
	Weight string `xml:"weight"`
}

func checkBins(reply []byte, kilobytes int) error {
	var got struct {
		Bins []bin `xml:"bin"`
	}
	if err := xml.Unmarshal(reply, &got); err != nil {
		return err
	}
	var firsts []part
	totals := map[string]int{}
	for _, depot := range depots {
		for _, p := range stockOf(depot, kilobytes).Parts {
			if _, isKnown := totals[p.Bin]; !isKnown {
				firsts = append(firsts, p)
			}
			totals[p.Bin] += p.Count
		}
	}
	slices.SortStableFunc(firsts, func(a, b part) int { return b.Count - a.Count })

	var want []bin
	for _, p := range firsts {
		want = append(want, bin{Number: p.Bin[len("B-"):], Total: totals[p.Bin], Label: p.Label, Weight: p.Mass.Value + "0 " + p.Mass.Unit})
	}
	if !slices.Equal(got.Bins, want) {
		return fmt.Errorf("the reply's %d bins are not the %d that it should have", len(got.Bins), len(want))
	}
	return nil
}
