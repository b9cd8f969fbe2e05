package page

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	antchfx "github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xpath/xpathtest"
)

// grammar gives the forms that each <SYMBOL> of a random selector or page may take.
var grammar = map[string][]string{
	"NODES": {"<NODE>", "<NODE><NODE>", "<NODE><NODE><NODE>"},
	"NODE":  {"<LEAF>", "<LEAF>", "<LEAF>", "<LEAF>", "<div<ATTR>><NODES></div>", "<span<ATTR>><LEAF><LEAF></span>"},
	"LEAF":  {"x", "1", "2e1", " ", "<!--c-->", "<b<ATTR>>x</b>", "<b>5</b>", "<span></span>"},
	"ATTR":  {"", " id=a", " class=c", " id=b class='c d'", " class=c class=d"},

	"XPATH": {"<PATH>", "<PATH>", "<PATH>", "<PATH> | <PATH>", "<PATH>/@*", "<PATH>/@class"},
	"PATH":  {"//<STEP>", "//<STEP>/<STEP>", "//<STEP>/<AXIS>::<STEP>", "<AXIS>::<STEP>", ".//<STEP>", "//<STEP>/..", "<STEP>"},
	"STEP":  {"<TEST>", "<TEST>[<FILTER>]", "<TEST>[<FILTER>]"},
	"TEST":  {"div", "span", "b", "b", "*", "text()", "comment()"},
	"AXIS":  {"following-sibling", "preceding-sibling", "following", "preceding", "ancestor", "child"},
	"FILTER": {
		"1", "2", "@id", "@class = 'd'", "b", "b = 'x'", ". > 3", "contains(., 'x')", "not(@id)", "text() = 'x'", "count(node()) = 2",
		"following-sibling::b", "matches(@id, '^a?$')", "normalize-space(text()) = 'x'",
	},

	"CSS":     {"<PART>", "<PART><JOIN><PART>", "<PART><JOIN><PART><JOIN><PART>", "<PART> , <PART><JOIN><PART>"},
	"JOIN":    {" ", " > ", ">", "+", " ~ ", "~", " /* ~ */ "},
	"PART":    {"<ELEMENT>", "<ELEMENT><PSEUDO>", "<ELEMENT><PSEUDO>", "<PSEUDO>", "<PSEUDO><PSEUDO>"},
	"ELEMENT": {"div", "span", "B", "*", ".c", "#a", "[class~=d]", `[id="]:~"]`, `\62 `, `b[id#=(a|[b])]`},
	"PSEUDO": {
		":<NTH>(<COUNT>)", ":<NTH>(<COUNT>)", ":first-child", ":last-of-type", ":first-of-type", ":only-of-type", ":only-child",
		":not(<PART>)", ":has( <PART><JOIN><PART> )", ":HasChild(<PART>)", `:contains("x")`, `:contains(")")`, ":matches((x|5)$)", ":empty",
	},
	"NTH":   {"nth-child", "nth-last-child", "NTH-of-type", "nth-last-of-type"},
	"COUNT": {"odd", "even", "1", "2", " 3n + 1 ", "-n+2", "n-1", "0"},
}

var symbol = regexp.MustCompile(`<[A-Z]+>`)

func expand(r *rand.Rand, form string) string {
	return symbol.ReplaceAllStringFunc(form, func(name string) string {
		forms := grammar[strings.Trim(name, "<>")]
		return expand(r, forms[r.IntN(len(forms))])
	})
}

func randomPage(t *testing.T, r *rand.Rand) *Page {
	return parseHTML(t, "<!DOCTYPE html><body>"+expand(r, strings.Repeat("<NODES>", 12)))
}

// isSameNode allows for loose text, which is made anew each time.
func isSameNode(a, b *html.Node) bool {
	return a == b || a.Parent == nil && b.Parent == nil && a.Data == b.Data
}

func TestMirrorSelectsWhatAntchfxDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 4))
	for range 40 {
		p := randomPage(t, r)
		starts := slices.Collect(p.Root.LastChild.LastChild.Descendants())
		for range 60 {
			source := expand(r, "<XPATH>")
			if beyondAntchfx.MatchString(source) {
				continue
			}
			q, err := ParseXPath(source, false)
			if err != nil {
				t.Fatal(source, err)
			}
			from := starts[r.IntN(len(starts))]
			got, err := q.(*selector).run(p, from)
			if want := p.selectNodes(antchfx.MustCompile(source), from); err != nil || !slices.EqualFunc(got, want, isSameNode) {
				t.Fatalf("%s from %q: got %d nodes, %v, want %d, in %s", source, from.Data, len(got), err, len(want), p.Source)
			}
		}
	}
}

// checkCSS holds a selector to cascadia, and reports whether it was taken apart.
func checkCSS(t *testing.T, p *Page, source string, whole cascadia.SelectorGroup) (isSplit bool) {
	compiled := compileCSS(source, whole)
	if got, want := p.selectCSS(compiled, p.Root), p.selectCSS(delegate{whole}, p.Root); !slices.Equal(got, want) {
		t.Fatalf("%s: got %d elements, want %d, in %s", source, len(got), len(want), p.Source)
	}
	_, isWhole := compiled.(delegate)
	return !isWhole
}

func TestCSSSelectsWhatCascadiaDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 5))
	for range 40 {
		p := randomPage(t, r)
		for range 60 {
			source := expand(r, "<CSS>")
			whole, err := cascadia.ParseGroup(source)
			if err != nil {
				t.Fatal(source, err)
			}
			if isSplit := checkCSS(t, p, source, whole); !isSplit && strings.Contains(source, ":") {
				t.Errorf("%s was left to cascadia", source)
			}
		}
	}
}

func FuzzCSS(f *testing.F) {
	r := rand.New(rand.NewPCG(15, 6))
	for seed := range uint64(20) {
		f.Add(expand(r, "<CSS>"), seed)
	}
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		if whole, err := cascadia.ParseGroup(source); err == nil && len(source) < 200 {
			checkCSS(t, randomPage(t, rand.New(rand.NewPCG(seed, 0))), source, whole)
		}
	})
}

func longTable(rows int) string {
	var markup strings.Builder
	markup.WriteString("<h1>Parts</h1><table><tr class=head><th>Name<th>Price")
	for i := range rows {
		fmt.Fprintf(&markup, "<tr><td class=name><a href=%d>%[1]d</a><td>%d\n", i, i/10)
	}
	return markup.String()
}

func mustParse(t testing.TB, text string, inRow bool) Query {
	t.Helper()
	source, isCSS := strings.CutPrefix(text, "css ")
	q, err := ParseXPath(source, inRow)
	if isCSS {
		q, err = ParseCSS(source)
	}
	if err != nil {
		t.Fatal(text, err)
	}
	return q
}

// workOf searches a page with a query, and from each match with the field if there is one.
func workOf(t testing.TB, p *Page, query, field Query) int {
	counter := &xpathtest.WorkCounter{Context: p.ctx}
	p.ctx = counter
	defer func() { p.ctx = counter.Context }()
	found := field == nil
	err := p.Find(query, Match{}, func(row Match) bool {
		if field != nil {
			_, err := p.First(field, row)
			found = found || err == nil
		}
		return true
	})
	if err != nil || !found {
		t.Errorf("%s, then %v, found nothing: %v", query, field, err)
	}
	return counter.Checks + 2 // work short of a check goes uncounted
}

func TestSelectorsAreLinear(t *testing.T) {
	small := parseHTML(t, longTable(500))
	large := parseHTML(t, longTable(5000))
	check := func(query, field Query) {
		if before, after := workOf(t, small, query, field), workOf(t, large, query, field); after > 13*before {
			t.Errorf("%s, then %v: ten times the rows took %d units against %d", query, field, after, before)
		}
	}
	for _, text := range []string{
		"//td", "//tr/td/a/@href", "//td[@class='name']/a", "//tr[td='7']/td", "//tr[td]/td[.!='x']/text()", "/html/body/table/tr/td",
		"//td[1]", "//table/tr/td[2]", "//td[contains(@class, 'name')]", "//tr[not(th)]/td", "//th | //td", "//table//tr//a", "//a/../..",
		"//tr/following-sibling::tr", "//td[. = '7']/following-sibling::td[1]", "//tr[preceding-sibling::tr[@class]]",
		"//tr[not(td[2] = preceding-sibling::tr/td[2])]", "//a/ancestor::tr", "//td[. = //th or a]", "(//tr)[last()]",
		"css tr:nth-child(even) td:first-child", "css tr:nth-last-child(2n+1)", "css tr:nth-of-type(3n)", "css tr:not(:nth-last-of-type(odd))",
		"css tr.head ~ tr", "css h2 ~ tr, td", "css table:not(:has(img)) td", "css tbody:not(:has(img)) > tr",
	} {
		check(mustParse(t, text, false), nil)
	}
	for _, text := range []string{
		"td[2]", "td[1]/a/@href", ".//a", "following-sibling::tr[1]/td[2]", "preceding-sibling::tr[@class='head']/th[1]", "../tr[1]/th[2]",
		"preceding::h1[1]", "ancestor::table/tr[1]/th", "count(preceding-sibling::tr)", "td[2] div sum(../tr/td[2])", "(//h1)[1]",
		"css td:nth-child(2)", "css tr:nth-child(odd) > td",
	} {
		check(mustParse(t, "//tr", false), mustParse(t, text, true))
	}
}

func TestExactMirrorIsOnlyBorrowed(t *testing.T) {
	p := parseHTML(t, longTable(100))
	budget := request.From(p.ctx).Budget
	q := mustParse(t, "//tr[td = '99']/td[2]", false)
	before := budget.MemoryLeft()
	if got := findAll(p, q); got != "9" || budget.MemoryLeft() >= before {
		t.Errorf("got %s, for %d bytes", got, before-budget.MemoryLeft())
	}
	p.Release()
	if left := budget.MemoryLeft(); left != before {
		t.Errorf("%d bytes were not given back", before-left)
	}

	if err := budget.Spend(int(before) - 1000); err != nil {
		t.Fatal(err)
	}
	if got := findAll(p, q); got != "9" {
		t.Errorf("with no room for a mirror, got %s", got)
	}
}
