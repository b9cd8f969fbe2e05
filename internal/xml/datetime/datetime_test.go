package datetime

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func mustParse(t testing.TB, text string) Value {
	t.Helper()
	v, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// zoneOf returns nil for no name.
func zoneOf(t testing.TB, name string) *time.Location {
	t.Helper()
	if name == "" {
		return nil
	}
	zone, err := Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func pictureOf(t testing.TB, text string) Picture {
	t.Helper()
	p, err := ParsePicture(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return p
}

func TestFormat(t *testing.T) {
	const sunday = "2026-03-01T15:04:05.678+01:00"
	for _, c := range []struct{ value, picture, zone, want string }{
		{sunday, "[Y]-[M]-[D] [H]:[m]:[s].[f]", "", "2026-3-1 15:04:05.678"},
		{sunday, "[Y01][M01][D01] [Y,2-2] [d001] [W] [F1]", "", "260301 26 060 9 7"},
		{sunday, "[FNn], [Do] [MNn] [MN,*-3] [Fn,3-3] [F]", "", "Sunday, 1st March MAR sun sunday"},
		{sunday, "[h]:[m01] [P] [PN] [f01] [f000001] [f,1-1]", "", "3:04 pm PM 67 678000 6"},
		{sunday, "[Z] [z] [Z0101] [Z0] [Z01] [Z0:00] [[x]]", "", "+01:00 GMT+01:00 +0100 +1 +01 +1:00 [x]"},
		{sunday, "[H01]:[m01][Zt]", "UTC", "14:04Z"},
		{sunday, "[H01]:[m01] [Z0] [ZN]", "Asia/Kolkata", "19:34 +5:30 IST"},
		{sunday, "[D] [H01]:[m01][Z]", "-09:30", "1 04:34-09:30"},
		{"2026-03-29T00:59:00Z", "[H01]:[m01]", "Europe/Berlin", "01:59"},
		{"2026-03-29T01:00:00Z", "[H01]:[m01]", "Europe/Berlin", "03:00"},
		{"2026-07-01T00:30:00", "[h] [P][Z]", "", "12 am"},
		{"2026-07-01T00:30:00", "[H][Z]", "Europe/Berlin", "0+02:00"},
		{"2026-07-12Z", "[Do] [H]", "America/New_York", "12th 0"},
		{"2026-12-31T24:00:00Z", "[Y] [d]", "", "2027 1"},
	} {
		v := mustParse(t, c.value)
		if c.zone != "" {
			v = v.In(zoneOf(t, c.zone))
		}
		if got := pictureOf(t, c.picture).Format(v); got != c.want {
			t.Errorf("%s as %s: got %s, want %s", c.value, c.picture, got, c.want)
		}
	}
}

func TestParseByPicture(t *testing.T) {
	const german = "[D01].[M01].[Y0001] [H01]:[m01]"
	for _, c := range []struct{ text, picture, zone, want string }{
		{" 1.3.2026 7:05\n", german, "", "2026-03-01T07:05:00"},
		{"29.03.2026 03:30", german, "Europe/Berlin", "2026-03-29T01:30:00Z"},
		{"25.10.2026 02:30", german, "Europe/Berlin", "2026-10-25T00:30:00Z"},
		{"01.11.2026 01:30", german, "America/New_York", "2026-11-01T05:30:00Z"},
		{"20260131", "[Y0001][M01][D01]", "", "2026-01-31T00:00:00"},
		{"68060", "[Y01][d001]", "", "2068-02-29T00:00:00"},
		{"31-jan-69 12:00:01.5 AM", "[D]-[MN,3-3]-[Y01] [h]:[m]:[s].[f] [P]", "", "1969-01-31T00:00:01.5"},
		{"Sunday 1st March 2026 -0330", "[FNn] [Do] [MNn] [Y] [Z]", "Asia/Tokyo", "2026-03-01T03:30:00Z"},

		{"29.03.2026 02:30", german, "Europe/Berlin", "the clocks of Europe/Berlin skip that time"},
		{"31.02.2026 00:00", german, "", "there is no such date or time"},
		{"01.02.2026 24:00", german, "", "there is no such date or time"},
		{"01.02.26 00:00", german, "", `it does not fit the picture at "26 00:00"`},
		{"01.02.2026 00:00:59", german, "", `":59" is left over`},
		{"2026011", "[Y0001][M01][D01]", "", `it does not fit the picture at "1"`},
		{"Monday 1 3 2026", "[FNn] [D] [M] [Y]", "", "there is no such date or time"},
		{"1 3 2026 13 pm", "[D] [M] [Y] [h] [P]", "", "there is no such date or time"},
	} {
		v, err := pictureOf(t, c.picture).Parse(c.text, zoneOf(t, c.zone))
		got := v.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s as %s: got %s, want %s", c.text, c.picture, got, c.want)
		}
	}
}

func TestParseUndoesFormat(t *testing.T) {
	r := rand.New(rand.NewPCG(16, 1))
	pictures := []string{"[Y0001][M01][D01][H01][m01][s01][Z0101]", "[FN,3-3], [Do] [MNn] [Y] [h]:[m]:[s] [PN] [z]", "[Y]/[d] [H].[m].[s][Zt]"}
	zones := []string{"UTC", "Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"}
	for range 2000 {
		instant := Of(time.Unix(r.Int64N(4e9), 0))
		p := pictureOf(t, pictures[r.IntN(len(pictures))])
		text := p.Format(instant.In(zoneOf(t, zones[r.IntN(len(zones))])))
		if got, err := p.Parse(text, nil); err != nil || got.String() != instant.String() {
			t.Fatalf("%s: got %s, %v, want %s", text, got, err, instant)
		}
	}
}

func TestAdd(t *testing.T) {
	for _, c := range []struct{ value, duration, want string }{
		{"2026-01-31", "P1M", "2026-02-28"},
		{"2028-02-29", "P1Y", "2029-02-28"},
		{"2026-03-31", "-P1M1D", "2026-02-27"},
		{"2026-01-12+02:00", "PT33H", "2026-01-13+02:00"},
		{"2026-01-12", "-PT1S", "2026-01-11"},
		{"2026-01-12T12:13:14Z", "P1Y3M5DT7H10M3.3S", "2027-04-17T19:23:17.3Z"},
		{"2026-01-01T00:00:00", "-PT0.25S", "2025-12-31T23:59:59.75"},
		{"2026-01-01T00:00:00-05:00", "P400Y", "2426-01-01T00:00:00-05:00"},
		{"2026-01-01", "P8000Y", "the year is not"},
		{"2026-01-01", "P", "it is not a duration"},
		{"2026-01-01", "P1DT", "it is not a duration"},
		{"2026-01-01", "P1H", "it is not a duration"},
	} {
		v := mustParse(t, c.value)
		d, err := ParseDuration(c.duration)
		if err == nil {
			v, err = v.Add(d)
		}
		if err == nil && v.String() != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s + %s: got %s, %v, want %s", c.value, c.duration, v, err, c.want)
		}
	}
}

func TestSecondsUntil(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"2026-01-01T00:00:00Z", "2026-01-01T02:00:00+01:00", "3600"},
		{"2026-01-01T00:00:01.1", "2026-01-01", "-1.1"},
		{"1600-01-01", "2000-01-01", "1.26227808e+10"},
	} {
		if got := fmt.Sprint(mustParse(t, c.from).SecondsUntil(mustParse(t, c.to))); got != c.want {
			t.Errorf("%s to %s: got %s", c.from, c.to, got)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, text := range []string{"", "2026-02-30", "31.01.2026", "2026-01-01 10:00:00", "2026-01-01T24:00:01"} {
		if v, err := Parse(text); err == nil {
			t.Errorf("%q is read as %s", text, v)
		}
	}
	for _, name := range []string{"", "Local", "../zoneinfo/UTC", "Europe/Berlim", "europe/berlin", "+2"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%q is a zone", name)
		}
	}
	for _, text := range []string{"yyyy-MM-dd", "[Y", "Y]", "[Q]", "[DNn]", "[P01]", "[]"} {
		if _, err := ParsePicture(text); err == nil {
			t.Errorf("%q is a picture", text)
		}
	}
	for _, text := range []string{"[H]:[m]", "[Y][M]", "[Y][M][D][h]"} {
		if pictureOf(t, text).CheckReadable() == nil {
			t.Errorf("%q is enough to read by", text)
		}
	}
}

func FuzzPicture(f *testing.F) {
	f.Add("[FNn], [Do] [MN,3-3] [Y01] [h]:[m]:[s].[f001] [P] [z0]", "Sunday, 1st MAR 26 3:04:05.678 pm GMT+1")
	f.Fuzz(func(t *testing.T, picture, text string) {
		p, err := ParsePicture(picture)
		if err != nil {
			return
		}
		p.Format(mustParse(t, "2026-03-01T15:04:05.678+01:00"))
		if v, err := p.Parse(text, nil); err == nil {
			mustParse(t, v.String())
		}
	})
}

func FuzzAdd(f *testing.F) {
	f.Add("2026-01-31T24:00:00+01:00", "-P1Y2M3DT4H5M6.7S")
	f.Fuzz(func(t *testing.T, value, duration string) {
		v, valueErr := Parse(value)
		d, durationErr := ParseDuration(duration)
		if valueErr != nil || durationErr != nil {
			return
		}
		if sum, err := v.Add(d); err == nil {
			mustParse(t, sum.String())
		}
	})
}
