package vclock

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestAFullClockKeepsWhatItHasJustHeard(t *testing.T) {
	var clock Clock
	for i := range 200 {
		stranger := fmt.Sprintf("%s-%03d", strings.Repeat("é", i%40), i)
		news, _ := Parse(stranger + "=5,own=999")
		clock = clock.Tick("own", news)
		again, err := Parse(clock.String())
		if err != nil || !reflect.DeepEqual(again, clock) || clock.Of("own") != uint64(i+1) || clock.Of(stranger) != 5 {
			t.Fatalf("after %d: %v, %v", i, clock, err)
		}
	}
}
