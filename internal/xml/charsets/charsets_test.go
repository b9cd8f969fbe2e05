package charsets

import (
	"io"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct{ data, label, want string }{
		{"Zoë", "", "Zoë"},
		{"Zo\xEB \x80", "ISO-8859-1", "Zoë €"},
		{"\uFEFFZoë", "latin1", "Zoë"},
		{"\xFF\xFEZ\x00\xEB\x00", "", "Zë"},
		{"Zo\xEB", "utf-8", "Zo\xEB"},
		{"a", "klingon", `unknown charset "klingon"`},
		{"a", "iso-2022-kr", `unknown charset "iso-2022-kr"`},
	} {
		got, err := Decode([]byte(c.data), c.label)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q as %q: got %q, want %q", c.data, c.label, got, c.want)
		}
	}
}

func TestNewReaderFollowsAByteOrderMark(t *testing.T) {
	got, err := io.ReadAll(NewReader(strings.NewReader("\xFE\xFF\x00Z\x00\xEB")))
	if string(got) != "Zë" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALargeTextIsDecodedLikeASmallOne(t *testing.T) {
	for _, c := range []struct{ mark, piece, label, want string }{
		{"", "Zo\xeb", "latin1", "Zoë"},
		{"\xef\xbb\xbf", "Zoë", "latin1", "Zoë"},
		{"\xff\xfe", "Z\x00\xeb\x00", "", "Zë"},
		{"", "\xeb-", "", "\xeb-"},
	} {
		got, err := Decode([]byte(c.mark+strings.Repeat(c.piece, large)), c.label)
		if err != nil || got != strings.Repeat(c.want, large) {
			t.Errorf("%q: %.20q, %v", c.piece, got, err)
		}
	}
}
