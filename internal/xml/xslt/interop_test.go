//go:build interop

package xslt

import (
	"os/exec"
	"slices"
	"testing"
)

// The examples' values are written by hand, so this holds those to another processor.
func TestInteropXsltprocGivesTheExamples(t *testing.T) {
	for _, e := range slices.Concat(examples, exsltExamples()) {
		if e.isOwn {
			continue
		}
		xsltproc := exec.CommandContext(t.Context(), "xsltproc", "--nonet", "main.xsl", "source.xml")
		xsltproc.Dir = e.write(t)
		if got, err := xsltproc.Output(); err != nil || bare(string(got)) != e.want {
			t.Errorf("%s: %v\n got %s\nwant %s", e.name, err, got, e.want)
		}
	}
}
