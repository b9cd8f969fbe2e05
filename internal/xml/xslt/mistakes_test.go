package xslt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

// mistakes go from declarations to the message. A ‸ stands where that must point.
var mistakes = map[string]string{
	root(`‸<xsl:valueof select="a"/>`):                               "unknown element xsl:valueof; did you mean value-of?",
	root(`<xsl:variable name="v" selct="‸1"/>`):                      "unknown attribute selct on xsl:variable; did you mean select?",
	root(`‸<xsl:value-of/>`):                                         "needs the attribute select",
	root(valueAt("1 + ‸)")):                                          "expected a name or a value",
	root(`<o a="x{a &lt; ‸$totl}"/>`) + `<xsl:param name="total"/>`:  "there is no variable $totl here; did you mean total?",
	root(`<o a="‸{a"/>`):                                             "this { has no partner",
	root(valueAt("‸q:a")):                                            "the prefix q is not declared",
	root(valueAt("‸upper-case(a)")):                                  "but Weft has it in the namespace",
	root(valueAt("‸w:reply-status()")):                               "does not have the function reply-status()",
	root(valueAt("‸key('k', a)")):                                    "there is no key k",
	root(valueAt("‸format-number(1, '0#')")):                         "is not a format",
	root(valueAt("‸format-number(1, '0', 'f')")):                     "there is no decimal format f",
	root(eachOf("‸1", "")):                                           "needs nodes",
	root(`<xsl:call-template name="‸nope"/>`):                        "there is no template nope",
	root(`<o xsl:use-attribute-sets="‸nope"/>`):                      "there is no attribute set nope",
	root(`<xsl:element name="‸a b"/>`):                               "is not a valid name",
	root(`<xsl:attribute name="‸xmlns"/>`):                           "cannot be called xmlns",
	root(`<xsl:processing-instruction name="‸xml"/>`):                "cannot be the name",
	root(`<o/>‸<xsl:param name="p"/>`):                               "xsl:param cannot stand here",
	root(eachOf("*", `<o/>‸<xsl:sort/>`)):                            "xsl:sort cannot stand here",
	root(eachOf("*", `<xsl:sort order="‸down"/>`)):                   "must be one of ascending, descending",
	root(`‸<xsl:choose><xsl:otherwise/></xsl:choose>`):               "must start with a when",
	root(`‸<xsl:variable name="v" select="1">2</xsl:variable>`):      "both a select and content",
	root(`<xsl:variable name="v"/><o><xsl:variable name="‸v"/></o>`): "a variable cannot change",
	root(`<o><xsl:variable name="v"/></o>` + valueAt("‸$v")):         "there is no variable $v",
	root(`‸<func:result/>`):                                          "must stand in a function",
	root(`‸<xsl:for-each-group select="a" group-by="b"/>`):           "is not in XSLT 1.0",
	ruleFor("a/‸..", ""):                                             "only the child and attribute axes",
	ruleFor("‸count(a)", ""):                                         "a pattern must start with",
	`<xsl:template match="a" priority="‸high"/>`:                     "must be a number",
	`‸<xsl:template/>`:                                               "needs a match or a name",
	`<xsl:template name="t"/>‸<xsl:template name="t"/>`:              "the template t is also declared at",
	`<xsl:param name="v"/>‸<xsl:variable name="v"/>`:                 "the variable v is also declared at",
	`‸<xsl:attribute-set name="a" use-attribute-sets="a"/>`:          "uses itself",
	`<xsl:output encoding="‸klingon"/>`:                              "unknown charset",
	`<xsl:output method="‸pdf"/>`:                                    "must be one of xml, html, text",
	`<xsl:decimal-format percent="‸pc"/>`:                            "must be one character",
	`‸<xsl:if test="1"/>`:                                            "cannot stand at the top",
	`‸<data/>`:                                                       "unless it has a namespace",
	`‸words`:                                                         "cannot hold the text",
	`<xsl:import href="‸gone.xsl"/>`:                                 "there is no such file",
	`<xsl:import href="‸http://localhost/a.xsl"/>`:                   "never the network",
	`<xsl:include href="‸../a.xsl"/>`:                                "outside the services folders",
	`<xsl:output/>‸<xsl:import href="a.xsl"/>`:                       "must come before all else",
	root("<o>‸</p>"):                                                 "closes <o>",
}

// laterMistakes are in a stylesheet that says version 2.0.
var laterMistakes = []string{
	root(`‸<xsl:for-each-group select="a" group-by="b"/>`),
	`‸<xsl:function name="my:f"/>`,
	root(`<xsl:value-of select="a" separator="‸,"/>`),
	root(`<xsl:variable name="v" as="‸element()"/>`),
	root(`<o xsl:xpath-default-namespace="‸urn:x"/>`),
	root(`<xsl:attribute name="a" select="‸1"/>`),
	root(valueAt("for ‸$x in a return $x")),
	root(valueAt("1 ‸to 5")),
	root(valueAt("‸upper-case(a)")),
	root(valueAt("‸exists(a)")),
	root(valueAt("‸my:integer(a)")),
	root(valueAt("‸@date > '2020-01-01'")),
	root(valueAt("‸string(a) > string(b)")),
	ruleFor("‸a[@date > '2020']", ""),
	root(eachOf("a", `‸<xsl:sort select="number(.)"/>`)),
	`<xsl:template match="a" mode="‸#all"/>`,
	`<xsl:output method="‸xhtml"/>`,
}

func checkMistake(t *testing.T, marked, want string) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "‸")
	at := xmltree.PositionAt(before, len(before))
	place := fmt.Sprintf("no-such-folder/s.xsl:%d:%d: ", at.Line, at.Column)
	_, err := Compile("no-such-folder/s.xsl", []byte(before+after), noFiles)
	if err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), want) {
		t.Errorf("…%s\n got %v\nwant %s…%s", marked[max(0, len(marked)-150):], err, place, want)
	}
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for declarations, want := range mistakes {
		checkMistake(t, sheet(declarations), want)
	}
	checkMistake(t, "‸<html/>", "the root must be stylesheet or transform")
	const entities = "<!DOCTYPE x [\n<!ENTITY long 'a/b/c\nor d'>\n]>\n"
	checkMistake(t, entities+sheet(root(valueAt("&long; + ‸)"))), "expected a name")
	checkMistake(t, entities+sheet(root("&long;\n ‸&short;")), "&short; is not declared")
}

func TestWhatALaterVersionHasIsAMistake(t *testing.T) {
	for _, declarations := range laterMistakes {
		checkMistake(t, sheetOf("2.0", declarations), "says version 2.0, and Weft has only XSLT 1.0")
	}
}

func TestALaterVersionRunsAsFarAsItMeansTheSame(t *testing.T) {
	for body, want := range map[string]string{
		valueAt("//item[1]/name"): "Nut",
		valueAt("//name"):         "it selects several nodes",
		valueAt("//qty > 9"):      "true",
		valueAt("//name > //@id"): "orders two texts as numbers",
		`<o a="{//@id}"/>`:        "it selects several nodes",
		`<xsl:sequence select="1"><xsl:fallback>old</xsl:fallback></xsl:sequence>`:                                                                            "old",
		`<xsl:choose><xsl:when test="system-property('xsl:version') > 1">` + valueAt("1 to 5") + `</xsl:when><xsl:otherwise>old</xsl:otherwise></xsl:choose>`: "old",
		`<xsl:not-yet-invented/>`: "unknown element",
	} {
		got := transformText(t.Context(), t, mustCompile(t, sheetOf("2.0", root(body))), shop, limits.Limits{})
		if said := fmt.Sprint(bare(got.text), got.err); !strings.Contains(said, want) {
			t.Errorf("%s gives %s", body, said)
		}
	}
}

func TestWhatWouldFailOnlyIfItRanIsAWarning(t *testing.T) {
	for body, want := range map[string]string{
		valueAt("my:format(.)"):                                           "does not have the function format()",
		valueAt("document('gone.xml')"):                                   "gone.xml cannot be read",
		`<xsl:apply-imports mode="left"/>`:                                "unknown attribute mode",
		`<exsl:document href="a" xsl:extension-element-prefixes="exsl"/>`: "may write no file",
	} {
		if warnings := mustCompile(t, sheet(root(body))).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Error(), want) {
			t.Errorf("%s warns of %v", body, warnings)
		}
	}
}

func TestAMistakeInAnImportNamesItsFile(t *testing.T) {
	for imported, want := range map[string]string{
		"\n" + sheet("\n  <xsl:nope/>"):        "lib.xsl:3:3: unknown element",
		sheet(`<xsl:import href="main.xsl"/>`): "main.xsl imports or includes itself",
		"<a":                                   "lib.xsl:1:3: the document ends",
	} {
		_, err := compileIn(writeFiles(t, map[string]string{"main.xsl": sheet(`<xsl:include href="lib.xsl"/>`), "lib.xsl": imported}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestImportsThatDoubleAreRefused(t *testing.T) {
	files := map[string]string{"main.xsl": sheet(`<xsl:import href="0.xsl"/>`), "40.xsl": sheet("")}
	for i := range 40 {
		files[fmt.Sprint(i, ".xsl")] = sheet(strings.Repeat(fmt.Sprintf(`<xsl:import href="%d.xsl"/>`, i+1), 2))
	}
	if _, err := compileIn(writeFiles(t, files)); err == nil || !strings.Contains(err.Error(), "at most 500 files") {
		t.Error(err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "<!DOCTYPE x [<!ENTITY e 'é'>]>\n" + sheet(`<xsl:import href="sub dir/lib.xsl"/>`+asText+root("a\n&e;<xsl:call-template name='t'/>"))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         utf16,
		"Latin-1":        `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(clean, "é", "\xe9", 1),
		"a Windows path": strings.Replace(clean, "sub dir/", `.\sub%20dir\`, 1),
		"upper case":     strings.Replace(clean, `"text"`, `"TEXT"`, 1),
	} {
		s, err := compileIn(writeFiles(t, map[string]string{"main.xsl": text, "sub dir/lib.xsl": sheet(`<xsl:template name="t">!</xsl:template>`)}))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := transformText(t.Context(), t, s, shop, limits.Limits{}); got.text != "a\né!" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// FuzzCompile also runs whatever compiles, and reads back what the method xml has written.
func FuzzCompile(f *testing.F) {
	for _, e := range slices.Concat(examples, exsltExamples()) {
		f.Add(e.declarations)
	}
	for declarations := range mistakes {
		f.Add(strings.Replace(declarations, "‸", "", 1))
	}
	placed := regexp.MustCompile(`^no-such-folder/s\.xsl:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, declarations string) {
		s, err := Compile("no-such-folder/s.xsl", []byte(sheet(declarations)), noFiles)
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Error("no position:", err)
			}
			return
		}
		got := transformText(t.Context(), t, s, shop, limits.Limits{Memory: 8 << 20, Timeout: 200 * time.Millisecond})
		if text, isXML := strings.CutPrefix(got.text, `<?xml version="1.0"?>`); isXML && !strings.Contains(declarations, "output") {
			if _, err := xmltree.ParseString("<r>"+text+"</r>", xmltree.Limits{Depth: 2 * maxResultDepth}); err != nil {
				t.Errorf("%v: %s", err, text)
			}
		}
	})
}
