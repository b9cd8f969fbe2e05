package spelling

import (
	"slices"
	"testing"
)

func TestHint(t *testing.T) {
	known := slices.Values([]string{"timeout", "task", "mask", "a"})
	for _, c := range []struct{ wrong, want string }{
		{"timout", "; did you mean timeout?"},
		{"TIMEOUT", "; did you mean timeout?"},
		{"bask", "; did you mean mask?"},
		{"b", ""},
		{"elephant", ""},
	} {
		if got := Hint(c.wrong, known); got != c.want {
			t.Errorf("%s: got %q, want %q", c.wrong, got, c.want)
		}
	}
}

func TestDistance(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{{"", "abc", 3}, {"abc", "", 3}, {"abc", "abc", 0}, {"ab", "ba", 1}, {"lsit", "list", 1}, {"lsit", "lint", 2}, {"kitten", "sitting", 3}} {
		if got := distance(c.a, c.b); got != c.want {
			t.Errorf("%q to %q: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
}
