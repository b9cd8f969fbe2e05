package numberformat

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// List is the format of xsl:number. It writes a list of numbers, such as 2.1.3.
type List struct {
	// GroupingSeparator stands between every GroupingSize digits, unless that is zero.
	GroupingSeparator string
	GroupingSize      int

	prefix, suffix string
	tokens         []token
}

// token shows how one number is written, by how it writes 1.
type token struct {
	before string // between this number and an earlier one
	one    string
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }

// ParseList takes any text.
func ParseList(format string) (l List) {
	l.prefix, format = cutRun(format, false)
	before := "."
	for format != "" {
		next := token{before: before}
		next.one, format = cutRun(format, true)
		l.tokens = append(l.tokens, next)
		before, format = cutRun(format, false)
		l.suffix = before
	}
	if len(l.tokens) == 0 {
		l.tokens = []token{{before: ".", one: "1"}}
	}
	return l
}

// cutRun divides text after the characters at its start that are alphanumeric, or that are not.
func cutRun(text string, alphanumeric bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, func(c rune) bool { return isAlphanumeric(c) == alphanumeric })
	return text[:len(text)-len(rest)], rest
}

// Format takes whole numbers from zero up. The last token serves for all that have none.
func (l List) Format(numbers []float64) string {
	out := []byte(l.prefix)
	for i, number := range numbers {
		t := l.tokens[min(i, len(l.tokens)-1)]
		if i > 0 {
			out = append(out, t.before...)
		}
		out = l.appendNumber(out, number, t.one)
	}
	return string(append(out, l.suffix...))
}

// alphabets are by their first letters.
var alphabets = map[string][]rune{
	"a": []rune("abcdefghijklmnopqrstuvwxyz"),
	"A": []rune("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
	"α": []rune("αβγδεζηθικλμνξοπρστυφχψω"),
	"Α": []rune("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"),
	"а": []rune("абвгдежзиклмнопрстуфхцчшщэюя"),
	"А": []rune("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЭЮЯ"),
}

const largestRoman = 5000

func (l List) appendNumber(out []byte, number float64, one string) []byte {
	switch {
	case number < 1 || number > math.MaxInt32:
	case alphabets[one] != nil:
		return appendLetters(out, int(number), alphabets[one])
	case one == "I" && number <= largestRoman:
		return append(out, roman(int(number))...)
	case one == "i" && number <= largestRoman:
		return append(out, strings.ToLower(roman(int(number)))...)
	}
	zero, width := decimalToken(one)
	digits := strconv.FormatFloat(number, 'f', 0, 64)
	digits = strings.Repeat("0", max(0, width-len(digits))) + digits
	return appendDigits(out, digits, zero, l.GroupingSeparator, l.GroupingSize)
}

// decimalToken reads one such as 001, in any script. Any other token stands for 1.
func decimalToken(one string) (zero rune, width int) {
	last, size := utf8.DecodeLastRuneInString(one)
	zero = last - 1
	// In Unicode, the digits of a script stand in a row, and apart from other scripts'.
	isOne := unicode.IsDigit(last) && unicode.IsDigit(zero) && !unicode.IsDigit(zero-1)
	if !isOne || strings.Trim(one[:len(one)-size], string(zero)) != "" {
		return '0', 1
	}
	return zero, utf8.RuneCountInString(one)
}

// appendLetters counts as the columns of a spreadsheet do.
func appendLetters(out []byte, number int, alphabet []rune) []byte {
	if number == 0 {
		return out
	}
	out = appendLetters(out, (number-1)/len(alphabet), alphabet)
	return utf8.AppendRune(out, alphabet[(number-1)%len(alphabet)])
}

var romanNumerals = []struct {
	value   int
	letters string
}{
	{1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"},
	{50, "L"}, {40, "XL"}, {10, "X"}, {9, "IX"}, {5, "V"}, {4, "IV"}, {1, "I"},
}

func roman(number int) string {
	var text strings.Builder
	for _, numeral := range romanNumerals {
		text.WriteString(strings.Repeat(numeral.letters, number/numeral.value))
		number %= numeral.value
	}
	return text.String()
}
