package sql

import (
	"strings"
	"testing"
)

func TestAParameterIsAsTrueAsTheWord(t *testing.T) {
	statements := []string{
		"select name from items join a.twin on :w join b.twin",
		"select 0 or :w as a, :w and 1 as b, not :w as c, coalesce(:w, false) = true as d",
		"select count(*) filter (where :w) as n from items",
		"select name from items group by name having :w order by name",
	}
	for _, condition := range []string{
		":w", "(:w)", "((:w))", "not :w", "not (:w)", ":w = true", "false <> :w", ":w is true", ":w is not false", ":w in (true)",
		"iif(:w, 1, 0)", "case when :w then 1 end", "case :w when true then 1 end", "case when stocked then :w end",
		"coalesce(:w, 0)", ":w is null or :w", ":w is not null and :w", ":w = true or stocked", "(:w or stocked)",
		":w = (name = 'CD')", "(price > 20) = :w", ":w = (not stocked)", ":w = '' or :w", "price between 1 and 20 and :w",
	} {
		statements = append(statements, "select name from items where "+condition)
	}
	words := map[string]string{"true": "true", "True": "true", "1": "true", "false": "false", "0": "false"}
	for _, statement := range statements {
		for given, word := range words {
			want := shop().query(t.Context(), strings.ReplaceAll(statement, ":w", word))
			if got := shop().query(t.Context(), statement, "w="+given); got != want || strings.HasPrefix(want, "400") {
				t.Errorf("%s, with %s\n got %s\nwant %s", statement, given, got, want)
			}
		}
	}
}

func TestAWordIsRefusedWhereOnlyTruthMatters(t *testing.T) {
	const refusal = "400 the input w must be true or false"
	for condition, want := range map[string]string{
		":w":                                    refusal,
		"'b' between 'a' collate nocase and :w": `{"n":2}`,
		"'b' between 'a' and 'c' and :w":        refusal,
		"nullif(code, :w)":                      `{"n":2}`,
		"not coalesce(:w, 0)":                   refusal,
		":w in (true, 'yes')":                   `{"n":2}`,
		"name = :w is not true":                 `{"n":2}`,
		"name like :w is false":                 `{"n":2}`,
		":w is null or :w":                      refusal,
		":w = 'yes' or :w":                      `{"n":2}`,
		":w like 'y%' and 1":                    `{"n":2}`,
		"'yes' like :w and 1":                   `{"n":2}`,
		"'z' between :w and 'zz'":               `{"n":2}`,
		"iif(stocked, :w, '') <> ''":            `{"n":1}`,
	} {
		if got := shop().query(t.Context(), "select count(*) as n from items where "+condition, "w=yes"); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", condition, got, want)
		}
	}
}

func TestAParameterBesideTruthStaysText(t *testing.T) {
	const statement = "select case when stocked then true else :w end as a, code = :w is true as b from items"
	for given, want := range map[string]string{
		"007":     `{"a":1,"b":1},{"a":"007","b":0}`,
		"true":    `{"a":1,"b":0},{"a":"true","b":0}`,
		"pending": `{"a":1,"b":0},{"a":"pending","b":0}`,
	} {
		if got := shop().query(t.Context(), statement, "w="+given); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}
