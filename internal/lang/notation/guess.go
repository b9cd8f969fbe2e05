package notation

import (
	"regexp"
	"slices"
	"strings"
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
	usualTimes = []string{"", " hh:nn", " hh:nn:ss", "Thh:nn:ss", " h:nn AM/PM", " h:nn:ss AM/PM"}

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
	if p.Type == "" {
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
	case allFit(values, Notation{Type: service.Boolean}):
		return Proposal{Type: "Boolean"}
	}
	return Proposal{}
}

func guessDate(values []string) (found Proposal) {
	for _, day := range usualDays {
		for _, clock := range usualTimes {
			if !allFit(values, Notation{Type: service.DateTime, Dates: mustFormat(day + clock)}) {
				continue
			}
			// May fits both mmm and mmmm, and means the same by either.
			if found.Type != "" && !strings.Contains(day, "mmm") {
				return Proposal{}
			}
			found = Proposal{Type: "DateTime", Format: day + clock}
			if clock == "" {
				found.Type = "Date"
			}
		}
	}
	if found.Type != "" {
		return found
	}

	var d Dates
	if d.SetFormats(newspaperFormat, strings.Fields(newspaperMonths)) == nil && allFit(values, Notation{Type: service.DateTime, Dates: d}) {
		found = Proposal{Type: "DateTime", Format: newspaperFormat, Months: newspaperMonths}
		if strings.Count(values[0], ",") == 1 {
			found.Type = "Date"
		}
	}
	return found
}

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
