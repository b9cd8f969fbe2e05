package source

import (
	"strings"
	"testing"
)

func TestDescription(t *testing.T) {
	long := strings.Repeat("é", maxDescription)
	for comment, want := range map[string]string{"\r\n\t A  b\r\n c\u00a0": "A b c", long: long, long + "é": long + "…"} {
		if got := Description(comment); got != want {
			t.Errorf("got %.40q of %d bytes, want %.40q of %d", got, len(got), want, len(want))
		}
	}
}
