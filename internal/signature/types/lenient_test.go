package types

import (
	"testing"

	"github.com/weft/weft/service"
)

func TestLenient(t *testing.T) {
	const refused = "(refused)"
	for _, c := range []struct {
		t          service.Type
		text, want string
	}{
		{service.DateTime, "2027-01-31T24:00:00", "2027-01-31T24:00:00"},
		{service.DateTime, "2027-01-31 09:30:15.5", "2027-01-31T09:30:15.5"},
		{service.DateTime, " 2027-01-31 09:30 +0100", "2027-01-31T09:30:00+01:00"},
		{service.DateTime, "2027-01-31", "2027-01-31T00:00:00"},
		{service.DateTime, "2027-02-30 09:30", refused},
		{service.DateTime, "01/02/2027", refused},
		{service.Date, "2027-01-31T00:00:00.000Z", "2027-01-31Z"},
		{service.Date, "2027-01-31T23:00:00Z", "2027-01-31T23:00:00Z"},
		{service.Decimal, "2.5E-7", "0.00000025"},
		{service.Decimal, "1e99999999", refused},
		{service.Decimal, "1,5", refused},
		{service.Int, "3.0", "3"},
		{service.Int, "3.5", refused},
		{service.Int, "1e10", refused},
		{service.Long, "1.0E10", "10000000000"},
		{service.Double, "-Infinity", "-INF"},
		{service.Double, "many", refused},
	} {
		got, fits := Lenient(c.t, c.text)
		if !fits {
			got = refused
		}
		if got != c.want {
			t.Errorf("%q as %s: got %q, want %q", c.text, c.t, got, c.want)
		}
	}
}
