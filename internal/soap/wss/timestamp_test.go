package wss

import (
	"encoding/binary"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func TestWhenAMessageExpires(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ created, expires, want string }{
		{"11:59:00Z", "12:04:00.500Z", "12:04:00"},
		{"12:59:00+01:00", "12:04:00", "12:04:00"},
		{"11:59:00Z", "", "12:04:00"},
		{"", "12:30:00Z", "12:30:00"},
		{"11:30:00Z", "23:00:00Z", "12:30:00"},
		{"12:04:00Z", "12:09:00Z", "12:09:00"},
		{"11:55:00Z", "12:00:00Z", "it expired at"},
		{"11:50:00Z", "", "it expired at"},
		{"09:00:00Z", "11:00:00Z", "it expired at 2027-01-31T11:00:00Z"},
		{"10:00:00Z", "23:00:00Z", "more than an hour"},
		{"11:00:00Z", "23:00:00Z", "more than an hour"},
		{"12:06:00Z", "12:11:00Z", "not valid until"},
		{"", "23:00:00Z", "not valid until"},
		{"", "", "has no time"},
		{"noon", "12:04:00Z", "for a time"},
	} {
		text := `<Timestamp xmlns="` + namespaceUtility + `">`
		for name, clock := range map[string]string{"Created": c.created, "Expires": c.expires} {
			if clock != "" {
				text += "<" + name + "> 2027-01-31T" + clock + " </" + name + ">"
			}
		}
		document, err := xmltree.ParseString(text+"</Timestamp>", xmltree.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		expires, err := expiryOf(document.Root, now)
		got := expires.UTC().Format(time.TimeOnly)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("from %q to %q: got %s, want %s", c.created, c.expires, got, c.want)
		}
	}
}

func TestAFullMemoryRefusesUntilRequestsExpire(t *testing.T) {
	var replays Replays
	now := time.Now()
	admit := func(number int, at time.Time) error {
		m := &Verified{expires: at.Add(time.Minute)}
		binary.BigEndian.PutUint32(m.fingerprint[:], uint32(number))
		return replays.Admit(m, at)
	}
	for number := range maxRemembered {
		if err := admit(number, now); err != nil {
			t.Fatal(err)
		}
	}
	if f, _ := errors.AsType[*service.Fault](admit(maxRemembered, now)); f == nil || f.Status != http.StatusServiceUnavailable {
		t.Error("got", f)
	}
	if err := admit(maxRemembered, now.Add(2*time.Minute)); err != nil {
		t.Error(err)
	}
}
