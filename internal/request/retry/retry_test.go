package retry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var backoff = Backoff{First: time.Second, Longest: 5 * time.Second}

func TestWaitsDoubleUpToTheLongestUnlessOneIsAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var seen []string
		err := backoff.Do(t.Context(), func(retries int) Decision {
			seen = append(seen, fmt.Sprint(retries, "@", time.Since(start)))
			if retries == 4 {
				return Decision{Retry: true, Wait: time.Millisecond}
			}
			return Decision{Retry: retries < 5}
		})
		if got := strings.Join(seen, " "); err != nil || got != "0@0s 1@1s 2@3s 3@7s 4@12s 5@12.001s" {
			t.Error(got, err)
		}
	})
}

func TestTheEndOfTheContextFailsOnlyARetryThatWasWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		attempts := 0
		err := backoff.Do(ctx, func(int) Decision {
			attempts++
			return Decision{Retry: true}
		})
		if !errors.Is(err, context.DeadlineExceeded) || attempts != 2 {
			t.Errorf("%d attempts, and %v", attempts, err)
		}
	})
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := backoff.Do(ctx, func(retries int) Decision {
			if retries == 1 {
				cancel()
			}
			return Decision{Retry: retries == 0}
		})
		if err != nil {
			t.Error("the last attempt has its own result, and yet:", err)
		}
	})
}
