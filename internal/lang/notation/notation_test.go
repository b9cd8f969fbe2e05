package notation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/service"
)

func TestAmounts(t *testing.T) {
	for text, want := range map[string]string{
		"(1,234.50)": "-1234.50", "($5)": "-5", "$ (5)": "-5", "12.50-": "-12.50", "12.50 € -": "-12.50", "12.-": "12",
		"-12-": "", "(-5)": "", "(5": "", "5 (6)": "", "()": "", "1-2": "",
	} {
		n := Notation{Type: service.Decimal}
		if got, fits := n.Read(text); fits != (want != "") || fits && got != want {
			t.Errorf("%q gave %q, %t; want %q", text, got, fits, want)
		}
	}
	german := Notation{Type: service.Decimal, DecimalComma: true}
	if got, _ := german.Read("1.200,- €"); got != "1200" {
		t.Errorf("a price with no cents gave %s", got)
	}
	if got, _ := german.Write("-1234.5"); got != "-1234,5" {
		t.Errorf("wrote %s", got)
	}
}

func dates(t *testing.T, kind service.Type, format, months, zone string) Notation {
	t.Helper()
	n := Notation{Type: kind}
	var names []string
	if months != "" {
		names = SplitList(months, ",")
	}
	if format != "" {
		if err := n.Dates.SetFormats(format, names); err != nil {
			t.Fatal(format, err)
		}
	}
	if zone != "" {
		var err error
		if n.Dates.Zone, err = datetime.Zone(zone); err != nil {
			t.Fatal(err)
		}
	}
	return n
}

const czech = "leden únor březen duben květen červen červenec srpen září říjen listopad prosinec"

func TestReadingDates(t *testing.T) {
	for _, c := range []struct{ format, months, zone, text, want string }{
		{"dd.mm.yyyy hh:nn", "", "Europe/Berlin", "4.7.2026 18:30", "2026-07-04T18:30:00+02:00"},
		{"dd.mm.yyyy hh:nn", "", "Europe/Berlin", "25.10.2026 02:30", "2026-10-25T02:30:00+02:00"},
		{"dd.mm.yyyy hh:nn", "", "Europe/Berlin", "29.03.2026 02:30", ""},
		{"dd.mm.yyyy hh:nn|dd.mm.yyyy", "", "", "04.07.2026", "2026-07-04T00:00:00"},
		{"m/d/yy h:nn:ss AM/PM", "", "", "1/2/26 12:05:09 am", "2026-01-02T00:05:09"},
		{"m/d/yy h:nn AM/PM", "", "", "1/2/26 12:05 p.m.", "2026-01-02T12:05:00"},
		{"m/d/yy h:nn AM/PM", "", "", "1/2/26 13:05 PM", ""},
		{"ddd, d mmm yyyy at hh:nn", "", "UTC", "Sat, 4 JUL 2026 at 07:00", "2026-07-04T07:00:00Z"},
		{"yyyymmddThhnnss", "", "", "20260704T183000", "2026-07-04T18:30:00"},
		{"d. mmmm yyyy", czech, "", "4. Červenec 2026", "2026-07-04T00:00:00"},
		{"d. mmmm yyyy", czech, "", "4. červen 2026", "2026-06-04T00:00:00"},
		{"dd|mm|yyyy", "", "", "04|07|2026", "2026-07-04T00:00:00"},
		{"[dd/mm/yyyy]", "", "", "[31/02/2026]", ""},
		{"", "", "", "2026-07-04 18:30", "2026-07-04T18:30:00"},
		{"", "", "Asia/Tokyo", "2026-07-04 18:30:00.5Z", "2026-07-05T03:30:00.5+09:00"},
		{"", "", "Europe/Berlin", "2026-03-29 02:30:00", ""},
		{"", "", "", "2026-07-04", ""},
	} {
		n := dates(t, service.DateTime, c.format, c.months, c.zone)
		if got, _ := n.Read(c.text); got != c.want {
			t.Errorf("%q by %q gave %q, want %q", c.text, c.format, got, c.want)
		}
	}
}

func TestWritingDates(t *testing.T) {
	for _, c := range []struct{ format, months, zone, value, want string }{
		{"dd.mm.yyyy hh:nn|yyyy-mm-dd", "", "Europe/Berlin", "2026-07-04T22:30:00Z", "05.07.2026 00:30"},
		{"m/d/yy h:nn AM/PM", "", "", "2026-01-02T00:05:00+09:00", "1/2/26 12:05 AM"},
		{"d. mmmm yyyy", czech, "", "2026-09-01", "1. září 2026"},
		{"", "", "Europe/Berlin", "2026-07-04T12:00:00Z", "2026-07-04T14:00:00"},
		{"", "", "", "2026-07-04T12:00:00Z", "2026-07-04T12:00:00Z"},
	} {
		n := dates(t, service.DateTime, c.format, c.months, c.zone)
		if got, err := n.Write(c.value); got != c.want {
			t.Errorf("%s by %q gave %q, %v; want %q", c.value, c.format, got, err, c.want)
		}
	}
}

func TestFormatsThatSayTooLittleOrTooMuch(t *testing.T) {
	for _, format := range []string{"dd.mm.yyyy hh:mm", "dd.mm", "dd.mm.yyy", "dd.mm.yyyy nn", "dd.mm.yyyy AM/PM", "dd.mm.yyyy|dd.mm"} {
		if err := new(Dates).SetFormats(format, nil); err == nil {
			t.Errorf("%q was taken", format)
		}
	}
}

func TestGuess(t *testing.T) {
	for samples, want := range map[string]string{
		"1|1,200|-|":                 "{Integer false   [-]}",
		"$5|$7":                      "{Decimal false   []}",
		"1,5|12,25":                  "{Decimal true   []}",
		"Yes|no":                     "{Boolean false   []}",
		"03/04/2026|25/04/2026":      "{Date false dd/mm/yyyy  []}",
		"2026-07-04 18:30":           "{DateTime false yyyy-mm-dd hh:nn  []}",
		"03/04/2026":                 "{ false   []}",
		"01234|99999":                "{ false   []}",
		"555 123 456":                "{ false   []}",
		"Y|Y":                        "{ false   []}",
		"1|two":                      "{ false   []}",
		"Sept. 1, 2026|May 12, 2026": "{Date false " + newspaperFormat + " " + newspaperMonths + " []}",
	} {
		if got := fmt.Sprint(Guess(strings.Split(samples, "|"))); got != want {
			t.Errorf("%s gave %s, want %s", samples, got, want)
		}
	}
}

// FuzzRead holds that what is read is of its type, by any format.
func FuzzRead(f *testing.F) {
	f.Add("ddd d mmm yy hh:nn AM/PM|[yyyymmdd]", "Sat 4 Jul 26 1:05 p.m.")
	f.Add("", "$(1,234.50)-")
	f.Fuzz(func(t *testing.T, format, text string) {
		for _, kind := range []service.Type{service.Long, service.Decimal, service.Date, service.DateTime} {
			n := Notation{Type: kind}
			_ = n.Dates.SetFormats(format, nil) // without one, it reads ISO 8601
			value, fits := n.Read(text)
			if _, isNormal := types.Normal(kind, value); fits && !isNormal {
				t.Errorf("%q by %q gave the %s %q", text, format, kind, value)
			}
		}
	})
}
