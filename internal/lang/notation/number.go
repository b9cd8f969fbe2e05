package notation

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
)

var (
	// A currency sign, as in $ or HK$, may stand on either side of the sign or the digits.
	// The K of 12 K€ is no part of one. The groups are the digits, and the four places that
	// a sign can have around them.
	amount = regexp.MustCompile(`^([-+−]?) ?(?:[A-Z]{0,3}\p{Sc} ?)?([-+−]?)` +
		`([0-9.,](?:[0-9.,' ’]*[0-9.,])?)` +
		`([-−]?)(?: ?(?:\p{Sc}|[A-Z]{2}\$))?( ?[-−])?$`)
	// bracketed is how accounts write a negative amount. The currency may be outside.
	bracketed = regexp.MustCompile(`^([^()0-9]*)\( ?([^()]+?) ?\)([^()0-9]*)$`)
	// Groups are of three digits, or of two as in India's 12,34,567.
	grouped    = regexp.MustCompile(`^[1-9][0-9]{0,2}(_[0-9]{3})+$|^[1-9][0-9]?(_[0-9]{2})+_[0-9]{3}$`)
	groupMarks = strings.NewReplacer(",", "_", ".", "_", " ", "_", "'", "_", "’", "_")
)

func (n *Notation) readNumber(text string) (string, bool) {
	if normal, fits := types.Normal(n.Type, text); fits && !n.DecimalComma {
		return normal, true
	}
	if strings.Contains(text, "(") {
		text = bracketed.ReplaceAllString(text, "-$1$2$3")
	}
	sign, digits, fits := splitAmount(text)
	if !fits {
		return "", false
	}

	point := "."
	if n.DecimalComma {
		point = ","
	}
	whole, fraction, hasPoint := strings.Cut(digits, point)
	whole = groupMarks.Replace(whole)
	// Groups of the wrong size are refused, or 1,5 would be read as 15.
	if strings.Contains(whole, "_") && !grouped.MatchString(whole) {
		return "", false
	}
	plain := sign + strings.ReplaceAll(whole, "_", "")
	if hasPoint {
		plain += "." + fraction
	}
	return types.Normal(n.Type, plain)
}

// splitAmount takes the currency off an amount such as -$1,234.50 or 12.50-.
func splitAmount(text string) (sign, digits string, fits bool) {
	parts := amount.FindStringSubmatch(text)
	if parts == nil {
		return "", "", false
	}
	digits = parts[3]
	trailing := parts[4]
	// The dash of a price such as 12,- stands for no cents.
	if trailing != "" && strings.TrimRight(digits, ".,") != digits {
		digits = digits[:len(digits)-1]
		trailing = ""
	}
	sign = parts[1] + parts[2] + trailing + strings.TrimSpace(parts[5])
	sign = strings.ReplaceAll(sign, "−", "-")
	return sign, digits, len(sign) <= 1
}

// ReadCount reads a whole number whose digits may be grouped by any mark.
func ReadCount(text string) (count int, fits bool) {
	digits := groupMarks.Replace(text)
	if strings.Contains(digits, "_") && !grouped.MatchString(digits) {
		return 0, false
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(digits, "_", ""), 10, 31)
	return int(n), err == nil
}
