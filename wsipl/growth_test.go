package wsipl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xpath/xpathtest"
)

// runOnRows runs instructions on count rows a, and as many b that refer to them. It returns the
// output, and the work that it took.
func runOnRows(t *testing.T, instructions string, count int, budget *limits.Budget) (output string, work int) {
	t.Helper()
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, `<a id="%d"><n>n%[1]d</n></a><b ref="%d"/>`, i, count-1-i)
	}
	document, err := xmltree.ParseString("<r>"+rows.String()+"</r>", xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	script, err := Parse("s.wsipl", []byte(`<w:script xmlns:w="http://www.csis.hku.hk/~wsipl"><w:task name="T">`+
		instructions+`</w:task><w:response name="T"/></w:script>`))
	if err != nil {
		t.Fatal(err)
	}
	counter := &xpathtest.WorkCounter{Context: t.Context()}
	f := &frame{run: &run{budget: budget}, ctx: counter, variables: make([]xpath.Value, script.slots), contents: document.Fragment()}
	if err := script.tasks[0].body.run(f); err != nil {
		t.Fatal(err)
	}
	written, err := xmltree.Append(nil, f.contents, xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	return string(written), counter.Checks
}

const joinLoop = `<w:compose><w:for-each select="/r/b"><o><w:value-of select="/r/a[@id = current()/@ref]/n"/></o></w:for-each></w:compose>`

func TestEveryLoopIsLinear(t *testing.T) {
	const last = `<w:compose><o><w:value-of select="$n"/></o></w:compose>`
	for name, instructions := range map[string]string{
		"in a template": joinLoop,
		"in a task": `<w:for-each select="/r/b"><w:loop-variable name="k" select="@ref"/>
			<w:variable name="n" select="/r/a[@id = $k]/n"/></w:for-each>` + last,
		"nested": `<w:compose><w:for-each select="/r/b"><w:for-each select="@ref">
			<o><w:value-of select="//a[@id = current()]"/></o></w:for-each></w:for-each></w:compose>`,
		"parsed in the loop": `<w:compose><w:for-each select="/r/b"><o>
			<w:value-of select="tokenize(string-join(/r/a/n, ' '))[. = concat('n', current()/@ref)]"/></o></w:for-each></w:compose>`,
		"a sort": `<w:compose><w:for-each select="/r/b"><w:sort select="../a[@id = current()/@ref]/n" order="descending"/>
			<o>n<w:value-of select="@ref"/></o></w:for-each></w:compose>`,
		"while": `<w:variable name="i" select="count(/r/a) - 1"/><w:while test="/r/a[@id = $i]" max="9999">
			<w:variable name="n" select="/r/a[$i + 1]"/><w:variable name="i" select="$i - 1"/></w:while>` + last,
	} {
		_, small := runOnRows(t, instructions, 500, limits.NewBudget(limits.Limits{}))
		output, large := runOnRows(t, instructions, 5000, limits.NewBudget(limits.Limits{}))
		if large > 12*small || !strings.HasSuffix(output, "<o>n0</o>") {
			t.Errorf("%s: ten times the rows took %d units against %d, and end in %s", name, large, small, output[max(0, len(output)-20):])
		}
	}
}

func TestAnIndexNeedsNoMemoryThatTheScriptDoes(t *testing.T) {
	roomy := limits.NewBudget(limits.Limits{})
	want, _ := runOnRows(t, joinLoop, 1000, roomy)
	needed := roomy.Memory - roomy.MemoryLeft() // by the output, since the loop's cache is refunded
	if got, _ := runOnRows(t, joinLoop, 1000, limits.NewBudget(limits.Limits{Memory: needed})); got != want {
		t.Errorf("within %d bytes, got %.60s", needed, got)
	}
}
