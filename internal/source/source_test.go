package source

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, text string) *File {
	t.Helper()
	f, err := Open("a.xml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOpenPlacesASyntaxError(t *testing.T) {
	_, err := Open("a.xml", []byte("<a>\n <b></a>"))
	if want := "a.xml:2:5: </a> closes <b> of line 2"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAttributes(t *testing.T) {
	choice := func(f *File, v Value) string { return f.Choice(v, "GET", "POST") }
	count := func(f *File, v Value) string { return fmt.Sprint(f.Count(v, 1, 7)) }
	duration := func(f *File, v Value) string { return f.Duration(v).String() }
	for _, c := range []struct {
		attribute string
		read      func(*File, Value) string
		want      string
	}{
		{``, choice, "GET"},
		{`v=" post "`, choice, "POST"},
		{`v="put"`, choice, `a.xml:1:7: v is "put", and must be one of GET, POST`},
		{``, count, "7"},
		{`v="3"`, count, "3"},
		{`v="0"`, count, `a.xml:1:7: v is "0", and must be a whole number from 1 up`},
		{``, duration, "0s"},
		{`v="1.5"`, duration, (1500 * time.Millisecond).String()},
		{`v="20ms"`, duration, "20ms"},
		{`v="-1s"`, duration, `a.xml:1:7: v is "-1s", and must be a number of seconds or a time such as 500ms`},
	} {
		f := open(t, "<a "+c.attribute+"/>")
		var v Value
		if c.attribute != "" {
			v = ValueAt(f.Root, 0)
		}
		got := c.read(f, v)
		if err := f.Err(); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.attribute, got, c.want)
		}
	}
}

func TestProblemsAreSortedAndGivenOnce(t *testing.T) {
	f := open(t, "<a><b/></a>")
	f.Errorf(f.Root.FirstChild, "second")
	f.Errorf(f.Root, "first")
	f.Errorf(f.Root.FirstChild, "second")
	if got, want := f.Err().Error(), "a.xml:1:1: first\na.xml:1:4: second"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProblemsAreLimited(t *testing.T) {
	f := open(t, "<a/>")
	for i := range 2 * maxProblems {
		f.Errorf(f.Root, "problem %d", i)
	}
	if got := strings.Count(f.Err().Error(), "problem"); got != maxProblems {
		t.Errorf("got %d problems", got)
	}
}
