package xslt

import (
	"io/fs"
	"strings"
	"testing"
)

const prefixes = ` xmlns:xsl="` + Namespace + `" xmlns:exsl="http://exslt.org/common" xmlns:set="http://exslt.org/sets"
	xmlns:str="http://exslt.org/strings" xmlns:math="http://exslt.org/math" xmlns:date="http://exslt.org/dates-and-times"
	xmlns:func="http://exslt.org/functions" xmlns:dyn="http://exslt.org/dynamic" xmlns:ms="urn:schemas-microsoft-com:xslt"
	xmlns:xalan="http://xml.apache.org/xalan" xmlns:w="http://www.csis.hku.hk/~wsipl" xmlns:my="urn:my"
	exclude-result-prefixes="exsl set str math date dyn ms xalan w my" extension-element-prefixes="func"`

// sheet puts declarations on the first line of a stylesheet.
func sheet(declarations string) string { return sheetOf("1.0", declarations) }

func sheetOf(version, declarations string) string {
	return `<xsl:stylesheet version="` + version + `"` + strings.ReplaceAll(prefixes, "\n", " ") + ">" + declarations + "</xsl:stylesheet>"
}

// root is a template for the root.
func root(body string) string { return `<xsl:template match="/">` + body + `</xsl:template>` }

func valueAt(expression string) string { return `<xsl:value-of select="` + expression + `"/>` }

func eachOf(selection, body string) string {
	return `<xsl:for-each select="` + selection + `">` + body + `</xsl:for-each>`
}

var noFiles = Files{Read: func(string) ([]byte, error) { return nil, fs.ErrNotExist }, Folders: []string{"no-such-folder"}}

func mustCompile(t testing.TB, stylesheet string) *Stylesheet {
	t.Helper()
	s, err := Compile("no-such-folder/s.xsl", []byte(stylesheet), noFiles)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
