package xslt

import "strings"

// exsltValues go from an expression to its value, or to its nodes between brackets. One that starts with ! is Weft's own.
var exsltValues = map[string]string{
	"set:difference(//n, //n[2])":            "[1][3]",
	"set:intersection(//n, /r/*[. = 3])":     "[3][3]",
	"set:has-same-node(//n, //u)":            "false",
	"set:distinct(//n)":                      "[1][3]",
	"set:leading(/r/*, //n[2])":              "[P1D][PT5H][1]",
	"set:trailing(//n, //n[1])":              "[3][3]",
	"set:trailing(//n, //u)":                 "",
	"set:leading(//n, //none)":               "[1][3][3]",
	"exsl:node-set('a')":                     "[a]",
	"exsl:object-type(1 = 1)":                "boolean",
	"str:tokenize('a, b,,c', ', ')":          "[a][b][c]",
	"str:tokenize('añ', '')":                 "[a][ñ]",
	"str:split('a, b,c', ', ')":              "[a][b,c]",
	"str:concat(//n)":                        "133",
	"str:padding(5, 'aé')":                   "aéaéa",
	"str:align('ab', '-----', 'center')":     "-ab--",
	"str:align('ab', '-----', 'right')":      "---ab",
	"str:align('abcdef', '---')":             "abc",
	"str:replace('abcab', 'ab', 'X')":        "[XcX]",
	"str:replace('abc', '', '-')":            "[a-b-c]",
	"str:replace('P1DPT5H.', //u, //n[1])":   "[1.]",
	"str:encode-uri('a b/é', true())":        "a%20b%2F%C3%A9",
	"str:encode-uri('a b/?', false())":       "a%20b/?",
	"!str:encode-uri('é', true(), 'latin1')": "%E9",
	"str:decode-uri('a%20%C3%A9+%z')":        "a é+%z",
	"str:decode-uri('%ff')":                  "",
	"math:max(//n) + math:min(//n)":          "4",
	"math:highest(//n)":                      "[3][3]",
	"math:lowest(/r/*)":                      "",
	"math:power(2, 10) + math:sqrt(9)":       "1027",
	"math:constant('PI', 5)":                 "3.141",
	"math:random() &lt; 1":                   "true",

	"!date:date-time()":                           "2026-03-01T09:30:00Z",
	"!date:day-name()":                            "Sunday",
	"date:date('2024-02-29T13:05:09+02:00')":      "2024-02-29+02:00",
	"date:time('2024-02-29T13:05:09.5Z')":         "13:05:09.5Z",
	"date:date('2023-02-29')":                     "",
	"date:year('13:05:09')":                       "NaN",
	"date:leap-year('2100')":                      "false",
	"date:month-name('--02-29')":                  "February",
	"date:month-in-year('--11--')":                "11",
	"date:day-in-month('---05')":                  "5",
	"date:week-in-year('2021-01-03')":             "53",
	"date:week-in-month('2023-10-02')":            "2",
	"date:day-in-year('2024-12-31')":              "366",
	"date:day-in-week('2021-01-03')":              "1",
	"date:day-of-week-in-month('2024-02-29')":     "5",
	"date:second-in-minute('13:05:09.25')":        "9.25",
	"date:add('2024-01-31', 'P1M')":               "2024-02-29",
	"date:add('2024', 'P14M')":                    "2025-03",
	"date:add('2024-01-01T00:00:00Z', '-PT1S')":   "2023-12-31T23:59:59Z",
	"date:difference('2024-03-01', '2024-02-01')": "-P29D",
	"date:difference('2023-11', '2025-01-20')":    "P1Y2M",
	"date:add-duration('P1M', '-P1D')":            "",
	"date:sum(//u)":                               "P1DT5H",
	"date:seconds('1970-01-02T00:00:00+01:00')":   "82800",
	"date:seconds('P1M')":                         "NaN",
	"date:duration(90061.5)":                      "P1DT1H1M1.5S",
	"!date:format-date('2024-02-09T15:04:05.1+02:00', &quot;EEE, d MMMM yy 'at' hh:mm a, ss.SSS Z&quot;)": "Fri, 9 February 24 at 03:04 PM, 05.100 +0200",
	"!date:format-date('2024-02', 'dd/MM/yyyy')":                                                          "/02/2024",
	"!date:parse-date('09.02.2024', 'dd.MM.yyyy')":                                                        "2024-02-09",
	"!date:parse-date('20240209 3:04 pm +0100', 'yyyyMMdd h:mm a Z')":                                     "2024-02-09T15:04:00+01:00",
	"!date:parse-date('Feb 2024', 'MMM yyyy')":                                                            "2024-02",
	"!date:parse-date('30.02.2024', 'dd.MM.yyyy')":                                                        "",
}

func exsltExamples() (all []example) {
	const show = `<xsl:choose><xsl:when test="exsl:object-type($v) = 'node-set'"><xsl:for-each select="$v">[<xsl:value-of select="."/>]</xsl:for-each></xsl:when>` +
		`<xsl:otherwise><xsl:value-of select="$v"/></xsl:otherwise></xsl:choose>`
	for written, want := range exsltValues {
		expression, isOwn := strings.CutPrefix(written, "!")
		all = append(all, example{
			name:         expression,
			declarations: asText + root(`<xsl:variable name="v" select="`+expression+`"/>`+show),
			source:       "<r><u>P1D</u><u>PT5H</u><n>1</n><n>3</n><n>3</n></r>",
			want:         want,
			isOwn:        isOwn,
		})
	}
	return all
}
