//go:build interop

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// These need Debian's xsltproc, libxml2-utils, docbook-xsl, python3-lxml, php-cli and php-soap.

const mappings = "testdata/xslt/"

// written returns what a command writes to standard output, byte for byte.
func written(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var messages strings.Builder
	command.Stderr = &messages
	out, err := command.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("%v: %v: %s", command.Args, err, &messages)
	}
	return string(out)
}

// byBoth runs a stylesheet in Weft's command, and in xsltproc.
func byBoth(t *testing.T, stylesheet, file string) (ours, theirs string) {
	t.Helper()
	ours = written(t, caddyProcess(t, ".", "weft", "transform", stylesheet, file))
	return ours, written(t, exec.CommandContext(t.Context(), "xsltproc", "--nonet", stylesheet, file))
}

// canonical leaves out the order of attributes, the declarations that are not used, and how characters are spelled.
func canonical(t *testing.T, document string) string {
	t.Helper()
	xmllint := exec.CommandContext(t.Context(), "xmllint", "--nonet", "--exc-c14n", "-")
	xmllint.Stdin = strings.NewReader(document)
	return written(t, xmllint)
}

func TestInteropMappingsGiveWhatXsltprocGives(t *testing.T) {
	served := files{"strings.xsl": read(t, mappings+"strings.xsl")}
	wanted := map[string]string{}
	for _, name := range strings.Fields("identity namespaces grouping lookup recursion csv html") {
		ours, theirs := byBoth(t, mappings+name+".xsl", mappings+"orders.xml")
		if ours != theirs {
			t.Errorf("%s gives\n%s\nand in xsltproc\n%s", name, ours, theirs)
		}
		served[name+".xsl"] = read(t, mappings+name+".xsl")
		served[name+".wsipl"] = script(`<w:task name="T">` + getCall("/orders") + `<w:transform href="` + name + `.xsl"/></w:task><w:response name="T" root=""/>`)
		wanted[name] = theirs
	}

	g := setup{files: served, pages: pages{"/orders": answersXML(read(t, mappings+"orders.xml"))}, routes: "weft /raw/* * {\nformat raw\n}\nweft /xml/* *"}.start(t)
	var clients sync.WaitGroup
	for range 8 {
		for _, name := range []string{"csv", "html"} {
			clients.Go(func() { g.get("/raw/" + name).is(strings.TrimSpace(wanted[name])) })
		}
		for _, name := range []string{"lookup", "recursion"} {
			_, element, _ := strings.Cut(wanted[name], "\n")
			clients.Go(func() { g.get("/xml/" + name).is(strings.TrimSpace(element)) })
		}
	}
	clients.Wait()
}

func TestInteropDocBookGivesWhatItDoesInXsltproc(t *testing.T) {
	generated := regexp.MustCompile(`\bid[mp]?\d+(?:[tean]\d+)*`)
	// A double has 17 digits in Weft, and 15 in xsltproc.
	long := regexp.MustCompile(`\d+\.\d{3,}`)
	comparable := func(document string) string {
		numbers := map[string]int{}
		document = generated.ReplaceAllStringFunc(canonical(t, document), func(id string) string {
			numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
			return fmt.Sprint("id", numbers[id])
		})
		return long.ReplaceAllStringFunc(document, func(digits string) string {
			number, _ := strconv.ParseFloat(digits, 64)
			return fmt.Sprintf("%.10g", number)
		})
	}
	// Not XHTML 1.0, to which libxml2's writer adds things of its own.
	for _, format := range []string{"xhtml-1_1", "fo"} {
		ours, theirs := byBoth(t, "/usr/share/xml/docbook/stylesheet/docbook-xsl/"+format+"/docbook.xsl", mappings+"manual.xml")
		if !strings.Contains(ours, "Counting &amp; weighing") || comparable(ours) != comparable(theirs) {
			t.Errorf("%s gives\n%s\nand in xsltproc\n%s", format, comparable(ours), comparable(theirs))
		}
	}
}

// ISO Schematron is a stylesheet that writes one.
func TestInteropSchematronWritesAStylesheetThatRuns(t *testing.T) {
	const compiler = "/usr/lib/python3/dist-packages/lxml/isoschematron/resources/xsl/iso-schematron-xslt1/iso_svrl_for_xslt1.xsl"
	ourRules, theirRules := byBoth(t, compiler, mappings+"rules.sch")
	var reports []string
	for _, rules := range []string{ourRules, theirRules} {
		path := filepath.Join(t.TempDir(), "rules.xsl")
		if err := os.WriteFile(path, []byte(rules), 0o644); err != nil {
			t.Fatal(err)
		}
		ours, theirs := byBoth(t, path, mappings+"orders.xml")
		reports = append(reports, canonical(t, ours), canonical(t, theirs))
	}
	if len(slices.Compact(reports)) != 1 || !strings.Contains(reports[0], "Order 1003 goes to no known country.") {
		t.Error(reports)
	}
}

// The client has the WSDL of an older version of the service, with another namespace and other names.
func TestInteropAFilterFitsAnOldClientToANewServer(t *testing.T) {
	renaming := func(from, to, oldName, newName string) string {
		return stylesheet(copyingRule + fmt.Sprintf(`<xsl:template match="from:*" xmlns:from=%q>
			<xsl:variable name="name"><xsl:choose><xsl:when test="local-name() = '%s'">%s</xsl:when>
				<xsl:otherwise><xsl:value-of select="local-name()"/></xsl:otherwise></xsl:choose></xsl:variable>
			<xsl:element name="{$name}" namespace=%q><xsl:apply-templates/></xsl:element></xsl:template>`, from, oldName, newName, to))
	}
	g := setup{
		files: files{
			"in.chain": chainOf("sequential", handlerAt("xslt:in.xsl")), "in.xsl": renaming("urn:old", "urn:php", "term", "n"),
			"out.chain": chainOf("sequential", handlerAt("xslt:out.xsl")), "out.xsl": renaming("urn:php", "urn:old", "total", "sum"),
			"../old.wsdl": strings.NewReplacer("urn:php", "urn:old", `name="n"`, `name="term"`, `name="total"`, `name="sum"`).Replace(read(t, "testdata/total.wsdl")),
		},
		routes: "weft_filter {\nrequest in\nresponse out\n}\nreverse_proxy " + startPHP(t),
	}.start(t)
	const client = `$c = new SoapClient($argv[1], ["location" => $argv[2], "cache_wsdl" => WSDL_CACHE_NONE]); echo $c->GetTotal(["term" => [$argv[3], 100]])->sum;`
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() {
			if got := output(t, "php", "-r", client, filepath.Join(g.dir, "old.wsdl"), g.url+"/doc", fmt.Sprint(i)); got != fmt.Sprint(100+i) {
				t.Errorf("client %d got %s", i, got)
			}
		})
	}
	clients.Wait()
}
