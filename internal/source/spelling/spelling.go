// Package spelling suggests the name that was probably meant.
package spelling

import (
	"iter"
	"strings"
)

// Hint returns "; did you mean NAME?" for the known name nearest to wrong, or
// "" if none is near.
func Hint(wrong string, known iter.Seq[string]) string {
	if len(wrong) > 100 {
		return ""
	}
	best, least := "", len(wrong)/3+3
	for name := range known {
		if d := distance(strings.ToLower(wrong), strings.ToLower(name)); 2*d <= max(len(wrong), len(name)) && (d < least || d == least && name < best) {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance is the fewest insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
