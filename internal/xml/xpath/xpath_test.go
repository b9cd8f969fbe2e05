package xpath

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath/xpathtest"
)

// host has one variable, $two.
type host struct{ namespaces map[string]string }

func (h host) Namespace(prefix string) string {
	if prefix == "xml" {
		return xmltree.NamespaceXML
	}
	return h.namespaces[prefix]
}
func (host) Function(string, string) (Extension, bool) { return Extension{}, false }
func (host) Variable(name string) (int, error) {
	if name != "two" {
		return 0, errors.New("unknown variable $" + name)
	}
	return 0, nil
}

type frame struct{}

func (frame) Variable(int) Value     { return Number(2) }
func (frame) Limits() xmltree.Limits { return xmltree.Limits{}.OrDefault() }

func rootOf(t testing.TB, xml string) Node {
	t.Helper()
	document, err := xmltree.ParseString(xml, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	root, _ := Root(xmltree.Inside(document.Root.Parent), xmltree.Unmetered)
	return root
}

func (h host) eval(ctx context.Context, source string, at Node) (Value, error) {
	x, err := Compile(source, h)
	if err != nil {
		return nil, err
	}
	return x.Eval(ctx, frame{}, Focus{at, 1, 1})
}

func (h host) mustEval(t testing.TB, source string, at Node) Value {
	t.Helper()
	value, err := h.eval(t.Context(), source, at)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return value
}

func texts(nodes NodeSet) []string {
	all := []string{}
	for _, n := range nodes {
		all = append(all, n.String())
	}
	return all
}

// switchable is a meter that refuses everything while it is true.
type switchable bool

var errRefused = errors.New("refused")

func (s *switchable) Spend(int) error {
	if *s {
		return errRefused
	}
	return nil
}

func TestALazyRootIsBuiltOnlyForAnExpressionThatLooksAtIt(t *testing.T) {
	var isRefusing switchable
	document, err := xmltree.Skim([]byte("<r>"+strings.Repeat("<a>1</a>", 50_000)+"</r>"), "", xmltree.Limits{Meter: &isRefusing}, nil)
	if err != nil {
		t.Fatal(err)
	}
	isRefusing = true
	for source, looks := range map[string]bool{
		"1 + position()": false, "concat('a', 'b')": false, "tokenize('a b')[. = 'a']": false,
		".": true, "/": true, "r": true, "string()": true, "name()": true, "lang('en')": true, "-count(//a)": true,
		"current()": true, "tokenize('a b')[. = current()]": true, "tokenize('a b')[count(/r/a)]": true,
	} {
		_, err := mustCompile(t, source).Eval(t.Context(), frame{}, Focus{Node: LazyRoot(document.Fragment()), Position: 1, Size: 1})
		if errors.Is(err, errRefused) != looks {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestAgreesWithLibxml2(t *testing.T) {
	var suite struct {
		Docs map[string]struct {
			XML        string
			Namespaces map[string]string
		}
		Cases []struct {
			Doc, Expr, Context, Type string
			Expected, SpecExpected   json.RawMessage
		}
	}
	data, err := os.ReadFile("testdata/xpath-cases.json")
	if err = errors.Join(err, json.Unmarshal(data, &suite)); err != nil || len(suite.Cases) != 398 {
		t.Fatal(len(suite.Cases), err)
	}
	for _, c := range suite.Cases {
		h, at := host{suite.Docs[c.Doc].Namespaces}, rootOf(t, suite.Docs[c.Doc].XML)
		if c.Context != "" {
			at = h.mustEval(t, c.Context, at).(NodeSet)[0]
		}
		want := c.Expected
		if c.SpecExpected != nil {
			want = c.SpecExpected
		}
		got, same := h.mustEval(t, c.Expr, at), false
		switch got := got.(type) {
		case NodeSet:
			var list []string
			same = c.Type == "node-set" && json.Unmarshal(want, &list) == nil && slices.Equal(texts(got), list)
		case String:
			var text string
			same = c.Type == "string" && json.Unmarshal(want, &text) == nil && text == string(got)
		case Boolean:
			same = c.Type == "boolean" && got.String() == string(want)
		case Number:
			number, err := strconv.ParseFloat(strings.Trim(string(want), `"`), 64)
			same = c.Type == "number" && err == nil && got.String() == Number(number).String()
		}
		if !same {
			t.Errorf("%s on %s: got %T %s, want %s %s", c.Expr, c.Doc, got, got, c.Type, want)
		}
	}
}

func TestAddedFunctions(t *testing.T) {
	root := rootOf(t, `<r xmlns:n="u"><v>3</v><v>1</v><v>3</v><n:w k="1">x</n:w><x>&lt;a>&lt;b>7&lt;/b>&lt;/a></x></r>`)
	for source, want := range map[string]string{
		`//*:w`:                                                "x",
		`//v[$two]`:                                            "1",
		`(//v)[$two + 1]`:                                      "3",
		`count(//v[. = current()/r/v[1]])`:                     "2",
		`format-number(1234567.891, '#,##0.00')`:               "1,234,567.89",
		`format-number(-0.5, '$0.0#;($0)')`:                    "($0.5)",
		`format-number(0.256, '0%')`:                           "26%",
		`format-number(7, '000')`:                              "007",
		`format-number(0, '#')`:                                "0",
		`ends-with(upper-case('zoë'), 'Ë')`:                    "true",
		`lower-case('ÄB')`:                                     "äb",
		`matches('Abc', '^a', 'i')`:                            "true",
		`replace('a-b', '(\w)-(\w)', '$2x\$$1')`:               "bx$a",
		`string-join(tokenize('a, b,,c', ', *'), '|')`:         "a|b||c",
		`count(tokenize('  a b '))`:                            "2",
		`count(tokenize('', ','))`:                             "0",
		`string-join(distinct-values(//v), '+')`:               "3+1",
		`concat(min(//v), max(//v), avg(//v[. = 3]))`:          "133",
		`count(//v | //v[1] | //x) + count(//v | //x | //*:w)`: "9",
		`min(//none)`:                                          "NaN",
		`parse-xml(//x)/a/b`:                                   "7",
		`parse-json('{"a": [1, 9007199254740993]}')/a[2]`:      "9007199254740993",
	} {
		if got := (host{}).mustEval(t, source, root).String(); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestLenient(t *testing.T) {
	root := rootOf(t, "<r><v> 1.5e3 </v><v>2E-1</v><v>e3</v></r>")
	for source, want := range map[string][2]string{
		"count(//v[. > 0.1])":      {"0", "2"},
		"//v = 1500":               {"false", "true"},
		"sum(//v[position() < 3])": {"NaN", "1500.2"},
		"-//v + number(//v[2])":    {"NaN", "-1499.8"},
		"number(//v[3])":           {"NaN", "NaN"},
		"matches(//missing, '^$')": {"true", "false"},
	} {
		strict := mustCompile(t, source)
		for i, x := range []*Expr{strict, strict.Lenient()} {
			if got, err := x.Eval(t.Context(), frame{}, Focus{Node: root}); err != nil || got.String() != want[i] {
				t.Errorf("%s: got %v, %v, want %s", source, got, err, want[i])
			}
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		``:                         "0: expected a name or a value, found the end",
		`a b`:                      `2: expected an operator, found "b"`,
		`a[1`:                      "3: expected ], found the end",
		`1 + 'x`:                   "4: this string is never closed",
		`cuont(a)`:                 "0: unknown function cuont(); did you mean count?",
		`a/$three`:                 "2: expected a name",
		`1 + $three`:               "4: unknown variable $three",
		`p:a`:                      "0: the prefix p is not declared",
		`count(1)`:                 "0: count(): needs nodes",
		`substring('a')`:           "0: substring(): needs at least 2",
		`matches(a, '(')`:          "0: matches(): error parsing regexp",
		`'a'/b`:                    "0: nodes are needed here",
		`chlid::a`:                 "0: unknown axis chlid; did you mean child?",
		strings.Repeat("(", 10000): "2000: the expression has more than",
	} {
		_, err := Compile(source, host{})
		if syntax, is := errors.AsType[*SyntaxError](err); !is || !strings.HasPrefix(fmt.Sprintf("%d: %s", syntax.Offset, syntax.Message), want) {
			t.Errorf("%.20s: got %#v, want %s", source, err, want)
		}
	}
}

func randomTree(r *rand.Rand, depth int) string {
	name := []string{"a", "b"}[r.IntN(2)]
	text := fmt.Sprintf("<%s k='%d'>%d", name, r.IntN(3), r.IntN(3))
	for range r.IntN(depth + 1) {
		text += randomTree(r, depth-1)
	}
	return text + "</" + name + ">"
}

// A predicate that mentions position() takes the plain route, one starting node
// at a time, so it checks the shortcuts of the other.
func TestShortcutsSelectTheSameNodes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		root := rootOf(t, randomTree(r, 4))
		for name := range axes {
			for _, from := range []string{"//a", "(//b | //@k)", "//text()"} {
				step := from + "/" + name + "::node()"
				quick, plain := host{}.mustEval(t, step, root), host{}.mustEval(t, step+"[position() > 0]", root)
				if !slices.Equal(quick.(NodeSet), plain.(NodeSet)) {
					t.Fatalf("%s: %q, but one at a time %q", step, texts(quick.(NodeSet)), texts(plain.(NodeSet)))
				}
			}
		}
	}
}

func TestWorkIsLinear(t *testing.T) {
	work := func(source string, rows int) int {
		var xml strings.Builder
		for i := range rows {
			fmt.Fprintf(&xml, "<a k='%d'><v>%d</v></a>", i, rows+i)
		}
		counter := &xpathtest.WorkCounter{Context: t.Context()}
		if _, err := (host{}).eval(counter, source, rootOf(t, "<r>"+xml.String()+"</r>")); err != nil {
			t.Fatal(err)
		}
		return counter.Checks + 1
	}
	for _, source := range []string{
		"/r/a/v[1]", "//a[v > 0]/v[1] | //a[last()]", "//a/following-sibling::a", "//a/preceding::v", "//v/following::a",
		"//a/following-sibling::a[1]", "//a[not(following-sibling::a)]", "//a[@k = //v]", "//a[//v < @k]",
		"//a[v = max(//v)]", "//a[not(v = preceding-sibling::a/v)]", "//*//*", "//v/ancestor::*/a", "//a/preceding-sibling::a[v][position() <= 2]",
	} {
		if small, large := work(source, 2000), work(source, 20000); large > 11*small {
			t.Errorf("%s: ten times the rows took %d units against %d", source, large, small)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	root := rootOf(t, "<r>"+strings.Repeat("<a/>", 20000)+"</r>")
	if _, err := (host{}).eval(ctx, "//a[count(following::a[count(following::a) > 1]) > 1]", root); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"//a[@k = 1]/..", "concat(a, 'b') | $two", "format-number(1, '#,#.0')", "-1 div a/namespace::*[2]"} {
		f.Add(seed)
	}
	root := rootOf(f, `<a k="1" xmlns:p="u"><!--c--><?p i?><b>2</b>t</a>`)
	f.Fuzz(func(t *testing.T, source string) {
		value, err := host{}.eval(t.Context(), source, root)
		if syntax, is := errors.AsType[*SyntaxError](err); is && syntax.Offset > len(source) {
			t.Errorf("the error lies outside the expression: %#v", syntax)
		}
		if nodes, is := value.(NodeSet); is && !slices.IsSortedFunc(nodes, documentOrder) {
			t.Errorf("out of order: %q", texts(nodes))
		}
	})
}
