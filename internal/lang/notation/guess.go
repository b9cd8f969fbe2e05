package notation

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/weft/weft/service"
)

// Proposal is a notation as the attributes of a WIDL variable give it.
type Proposal struct {
	Type           string
	DecimalComma   bool
	Format, Months string
	Nulls          []string
}

// These are what Guess looks for.
var (
	usualNulls = []string{"-", "–", "—", "N/A", "n/a", "(None)", "NULL"}
	usualDays  = []string{"yyyy-mm-dd", "yyyy/mm/dd", "dd.mm.yyyy", "dd/mm/yyyy", "mm/dd/yyyy", "dd-mm-yyyy", "mm-dd-yyyy",
		"d mmm yyyy", "d mmmm yyyy", "d-mmm-yyyy", "mmm d, yyyy", "mmmm d, yyyy"}
	usualTimes = []string{" hh:nn", " hh:nn:ss", "Thh:nn:ss", " h:nn AM/PM", " h:nn:ss AM/PM"}

	year = regexp.MustCompile(`\d{4}`)
	// code matches digits that are more likely a code or a telephone number than a quantity.
	code = regexp.MustCompile(`^0\d|^\+|^[\d ]+ \d+$|\d{16}`)
)

// Guess returns a notation that all the samples fit. Its Type is empty for a string, and also
// where the samples leave a doubt, as 03/04/2026 does.
func Guess(samples []string) Proposal {
	var values, nulls []string
	for _, sample := range samples {
		switch {
		case sample == "", slices.Contains(nulls, sample):
		case slices.Contains(usualNulls, sample):
			nulls = append(nulls, sample)
		default:
			values = append(values, sample)
		}
	}
	if len(values) == 0 {
		return Proposal{}
	}
	p := guessScalar(values)
	if p.Type == "" && year.MatchString(values[0]) {
		p = guessDate(values)
	}
	if p.Type != "" {
		p.Nulls = nulls
	}
	return p
}

func guessScalar(values []string) Proposal {
	hasCurrency := strings.ContainsFunc(values[0], func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	switch {
	case slices.ContainsFunc(values, code.MatchString):
		return Proposal{}
	case !hasCurrency && allFit(values, Notation{Type: service.Long}):
		return Proposal{Type: "Integer"}
	case allFit(values, Notation{Type: service.Decimal}):
		return Proposal{Type: "Decimal"}
	case allFit(values, Notation{Type: service.Decimal, DecimalComma: true}):
		return Proposal{Type: "Decimal", DecimalComma: true}
	case allFit(values, Notation{Type: service.Boolean}) && !isOneLetter(values):
		return Proposal{Type: "Boolean"}
	}
	return Proposal{}
}

// isOneLetter reports whether the values are all just Y, or all just N, which may stand for anything.
func isOneLetter(values []string) bool {
	return len(values[0]) == 1 && !slices.ContainsFunc(values, func(value string) bool { return value != values[0] })
}

func guessDate(values []string) (found Proposal) {
	for _, c := range usualDates() {
		if !allFit(values, c.notation) {
			continue
		}
		if found.Type == "" {
			found = c.Proposal
		} else if !strings.Contains(c.Format, "mmm") { // May fits mmm and mmmm, and means the same by either
			return Proposal{}
		}
	}
	if found.Months != "" && strings.Count(values[0], ",") == 1 {
		found.Type = "Date"
	}
	return found
}

// candidate is a proposal that can be tried.
type candidate struct {
	Proposal
	notation Notation
}

// usualDates returns each of the usual days with each of the usual times.
var usualDates = sync.OnceValue(func() (all []candidate) {
	add := func(p Proposal, months []string) {
		all = append(all, candidate{p, Notation{Type: service.DateTime, Dates: mustFormat(p.Format, months)}})
	}
	for _, day := range usualDays {
		add(Proposal{Type: "Date", Format: day}, nil)
		for _, clock := range usualTimes {
			add(Proposal{Type: "DateTime", Format: day + clock}, nil)
		}
	}
	add(Proposal{Type: "DateTime", Format: newspaperFormat, Months: newspaperMonths}, strings.Fields(newspaperMonths))
	return all
})

// These are how American newspapers, and Django, write a date.
const (
	newspaperFormat = "mmm d, yyyy, h:nn AM/PM|mmm d, yyyy, h AM/PM|mmm d, yyyy"
	newspaperMonths = "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec."
)

func allFit(values []string, n Notation) bool {
	return !slices.ContainsFunc(values, func(value string) bool {
		_, fits := n.Read(value)
		return !fits
	})
}
