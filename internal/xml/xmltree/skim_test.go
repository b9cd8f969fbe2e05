package xmltree

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// skimFinely folds even a small document.
func skimFinely(text string, size int, limits Limits) (*Document, error) {
	return read(normalizeLineEnds(text), limits.OrDefault(), &skimmer{foldSize: size})
}

// uses are the ways in which a root becomes a fragment.
var uses = map[string]func(root *Node) Fragment{
	"root":     func(root *Node) Fragment { return Of(root) },
	"inside":   Inside,
	"elements": ElementsInside,
	"wrapped": func(root *Node) Fragment {
		f, _ := Wrap(Name{Local: "w", Namespace: "other"}, Inside(root), Unmetered)
		return f
	},
	"joined": func(root *Node) Fragment {
		b := NewBuilder(Unmetered)
		b.Text("before")
		b.Append(Inside(root))
		b.Text("between")
		b.Append(ElementsInside(root))
		f, _ := b.Fragment()
		return f
	},
}

// readings returns all that can be read from a fragment.
func readings(t *testing.T, f Fragment) []string {
	t.Helper()
	all := []string{f.String(), fmt.Sprint(f.IsEmpty())}
	for n, text := range f.Leaves() {
		all = append(all, n.Data+"="+text)
	}
	for n := range f.Top() {
		text, isLeaf := LeafText(n)
		all = append(all, fmt.Sprint(n.Type, n.Data, text, isLeaf, f.Within(n)))
		for inner := range f.Within(n).Top() {
			nodes, err := f.Within(n).Within(inner).Nodes(Unmetered)
			all = append(all, fmt.Sprint(Of(nodes...), err))
		}
	}
	sole, isSole := f.SoleElement()
	all = append(all, sole.String(), fmt.Sprint(isSole))
	detached, err := f.Detached(Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	all = append(all, Inside(detached).String())
	for _, each := range []Fragment{sole, f} {
		nodes, err := each.Nodes(Unmetered)
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range nodes {
			all = events(n, append(all, Text(n), Of(n).String()))
		}
	}
	return all
}

func sameSkimmedAsParsed(t *testing.T, text string, size int) (folded bool) {
	t.Helper()
	parsed, wantErr := ParseString(text, Limits{})
	pool := new(Pool)
	defer pool.Release()
	skimmed, err := skimFinely(text, size, Limits{Pool: pool})
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("%q: skimming gives %v, and parsing %v", text, err, wantErr)
	}
	if err != nil {
		return false
	}
	for name, use := range uses {
		got := readings(t, use(skimmed.Root))
		if want := readings(t, use(parsed.Root)); !slices.Equal(got, want) {
			t.Fatalf("%q in folds of %d, %s:\n got %q\nwant %q", text, size, name, got, want)
		}
	}
	return isFolded(skimmed.Root)
}

func randomContent(r *rand.Rand) string {
	between := []string{"", "", "\r\n ", "p:t &lt;", "<!--c-->", "<?i x?>", "<![CDATA[q:<]]>", `<e a="q">1</e><e/>`, "<e></e>"}
	var text strings.Builder
	for range r.IntN(12) {
		text.WriteString(between[r.IntN(len(between))])
		text.WriteString(randomElement(r, r.IntN(4)))
	}
	return text.String() + between[r.IntN(len(between))]
}

func TestASkimmedDocumentReadsLikeAParsedOne(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	folded := 0
	for range 400 {
		text := "<r xmlns:p='u0' xmlns:q='u1'>" + randomContent(r) + "<in xmlns='d'>" + randomContent(r) + "</in></r>"
		if sameSkimmedAsParsed(t, text, 8<<r.IntN(6)) {
			folded++
		}
	}
	if folded < 300 {
		t.Errorf("only %d documents had folds", folded)
	}
}

func FuzzSkim(f *testing.F) {
	for _, text := range wellFormed {
		f.Add(text, uint8(0))
	}
	for _, c := range malformed {
		f.Add(c.text, uint8(0))
	}
	f.Add("<r>                        <a/></r>", uint8(4))
	f.Add("<r xmlns:p='u'>            <a/> <p:b>p:x</p:b><!----><c></c></r>", uint8(8))
	f.Fuzz(func(t *testing.T, text string, size uint8) { sameSkimmedAsParsed(t, text, 5+int(size)) })
}

// tally is a Meter that counts.
type tally int

func (t *tally) Spend(bytes int) error {
	*t += tally(bytes)
	return nil
}

func largeDocument(item string) []byte {
	return []byte(`<r xmlns:p="u">` + strings.Repeat(item, (3<<20)/len(item)) + "</r>")
}

func TestSkimmingBuildsLittleUntilItIsLookedInto(t *testing.T) {
	for name, item := range map[string]string{
		"small rows":      "<item><sku>1</sku><qty>7</qty></item>",
		"indented":        "\n  <item id='1'>\n    <p:sku>a &amp; b</p:sku>\n  </item>",
		"large rows":      "<row>" + strings.Repeat("<c/>", 5000) + "</row>",
		"both":            "<row>" + strings.Repeat("<c/>", 5000) + "</row>" + strings.Repeat("<s/>", 3000),
		"many attributes": `<row a="" b="" c="" d="" e="" f="" g="" h="" i="" j="" k="" l="" m="" n="" o="" p="" q="" r="" s=""/>`,
	} {
		data := largeDocument(item)
		var spent tally
		document, err := Skim(data, "", Limits{Meter: &spent}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := document.Fragment().String(), mustParse(t, string(data)).Fragment().String(); got != want {
			t.Errorf("%s: written otherwise than when parsed", name)
		}
		if int(spent) > len(data) {
			t.Errorf("%s: %d bytes spent on %d", name, spent, len(data))
		}

		first, _ := document.Fragment().Nodes(Unmetered)
		once := spent
		second, _ := Of(document.Root).Nodes(Unmetered)
		if int(once) < 5*len(data) || spent != once || first[0] != second[0] {
			t.Errorf("%s: %d spent at the first look and %d after the second", name, once, spent)
		}
	}
}

func TestSkimKeepsWhatIsAskedFor(t *testing.T) {
	data := bytes.Replace(largeDocument("<a><b/></a>"), []byte("</r>"), []byte("<in><wanted/></in></r>"), 1)
	document, err := Skim(data, "", Limits{}, func(n *Node) bool { return n.Data == "wanted" })
	if err != nil || Child(Child(document.Root, "in"), "wanted") == nil {
		t.Errorf("it is not in the skeleton: %v", err)
	}
}

func TestASkimmedDocumentEndsWithItsPool(t *testing.T) {
	pool := new(Pool)
	document, err := Skim(largeDocument("<a/>"), "", Limits{Pool: pool}, nil)
	if err != nil {
		t.Fatal(err)
	}
	f := ElementsInside(document.Root)
	pool.Release()
	if _, err := f.Nodes(Unmetered); !errors.Is(err, ErrReleased) {
		t.Errorf("got %v", err)
	}
}

// pieces remembers the largest write.
type pieces struct {
	bytes.Buffer
	largest int
}

func (p *pieces) Write(data []byte) (int, error) {
	p.largest = max(p.largest, len(data))
	return p.Buffer.Write(data)
}

func TestLargeOutputIsSentInPieces(t *testing.T) {
	for _, item := range []string{"<a>1</a>", "<a b='1'/>", "text", "&lt;&quot;"} {
		data := largeDocument(item)
		want := "<?before?>" + strings.NewReplacer("'", `"`, "&quot;", `"`).Replace(string(data)) + "\n"
		var spent tally
		o, err := Render([]byte("<?before?>"), mustParse(t, string(data)).Fragment(), "\n", &spent)
		if err != nil || !o.IsLarge() || o.Len() != len(want) || int(spent) != len(want)-len("<?before?>") {
			t.Fatalf("%s: %d bytes, charged as %d, want %d; %v", item, o.Len(), spent, len(want), err)
		}
		var sent pieces
		if _, err := o.WriteTo(&sent); err != nil || sent.String() != want || sent.largest > 3*meterStep {
			t.Errorf("%s: %d bytes, up to %d at once; %v", item, sent.Len(), sent.largest, err)
		}
		if whole, err := o.Bytes(); err != nil || string(whole) != want {
			t.Errorf("%s: %d bytes as a whole; %v", item, len(whole), err)
		}
	}
}

// purse is a boundedMeter.
type purse struct{ left int }

var errNoneLeft = errors.New("none left")

func (a *purse) MemoryLeft() int64  { return int64(a.left) }
func (a *purse) OutOfMemory() error { return errNoneLeft }

func (a *purse) Spend(bytes int) error {
	a.left -= bytes
	if a.left < 0 {
		return errNoneLeft
	}
	return nil
}

func TestLargeOutputMustFitButIsChargedOnlyOnceItIsHeld(t *testing.T) {
	text := "<r>" + strings.Repeat("x", 10*largeOutput) + "</r>"
	f := mustParse(t, text).Fragment()
	if _, err := Render(nil, f, "", &purse{left: len(text) - 1}); !errors.Is(err, errNoneLeft) {
		t.Errorf("with a byte too few: %v", err)
	}
	meter := &purse{left: len(text)}
	o, err := Render(nil, f, "", meter)
	if err != nil || meter.left < 7*largeOutput {
		t.Fatalf("%d bytes are left; %v", meter.left, err)
	}
	if _, err := o.Bytes(); err != nil || meter.left != 0 {
		t.Errorf("%d bytes are left once it is held; %v", meter.left, err)
	}
}
