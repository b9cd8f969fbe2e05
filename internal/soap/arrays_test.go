package soap

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// arranged returns an element as nested lists, with a dash for each nil. The prefix e is that of the encoding.
func arranged(array string) (string, error) {
	body := `<Body xmlns:e="` + envelope.Encoding11 + `" xmlns:f="` + envelope.Encoding12 + `">` + array + `</Body>`
	document, err := xmltree.ParseString(body, xmltree.Limits{})
	if err != nil {
		return "", err
	}
	root, err := arrange(document.Root, xmltree.Unmetered)
	if err != nil {
		return "", err
	}
	return listsIn(root), nil
}

func listsIn(parent *xmltree.Node) string {
	var items []string
	for n := range xmltree.Elements(parent) {
		text, isLeaf := xmltree.LeafText(n)
		switch {
		case xmltree.IsNil(n):
			text = "-"
		case !isLeaf || text == "":
			text = "[" + listsIn(n) + "]"
		}
		items = append(items, text)
	}
	return strings.Join(items, " ")
}

const oneToFour = `<i>1</i><i>2</i><i>3</i><i>4</i>`

var arrays = map[string]string{
	`<a e:arrayType="int[9]"><i>1</i></a>`:                                           "[1]",
	`<a e:arrayType="int[2,2]">` + oneToFour + `</a>`:                                "[[1 2] [3 4]]",
	`<a e:arrayType="int[,2]">` + oneToFour + `</a>`:                                 "[[1 2] [3 4]]",
	`<a e:arrayType="int[2,1,2]">` + oneToFour + `</a>`:                              "[[[1 2]] [[3 4]]]",
	`<a f:arraySize="* 3">` + oneToFour + `</a>`:                                     "[[1 2 3] [4 - -]]",
	`<a e:arrayType="int[2,0]"/>`:                                                    "[[] []]",
	`<a e:arrayType="int[4]" e:offset="[1]"><i>1</i><i>2</i></a>`:                    "[- 1 2 -]",
	`<a><i e:position="[2]">1</i><i e:position="[0]">2</i></a>`:                      "[2 - 1]",
	`<a e:arrayType="int[2,2]"><i e:position="[1,0]">1</i></a>`:                      "[[- -] [1 -]]",
	`<a e:arrayType="int[,][1]"><i e:arrayType="int[1,4]">` + oneToFour + `</i></a>`: "[[[1 2 3 4]]]",

	`<a><i e:position="[1]">1</i><i e:position="[1]">2</i></a>`: "two in one place",
	`<a e:arrayType="int[2,2]"><i e:position="[0,2]">1</i></a>`: "outside its sizes",
	`<a><i e:position="[-1]">1</i></a>`:                         "outside its sizes",
	`<a e:arrayType="int[2,]" e:offset="[0,1]"/>`:               "does not give its sizes",
	`<a e:offset="[2000000000]"><i>1</i></a>`:                   "more than 100000 places empty",
	`<a e:arrayType="int[2000000000,2000000000,0]"/>`:           "more than 100000 places empty",
	strings.Repeat(`<a e:arrayType="int[250,250]"/>`, 2):        "more than 100000 places empty",
}

func TestEncodedArraysBecomePlainLists(t *testing.T) {
	for array, want := range arrays {
		got, err := arranged(array)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %.100s, %v\nwant %s", array, got, err, want)
		}
	}
}

// FuzzArrange checks that a few bytes cannot make a reply grow without bound.
func FuzzArrange(f *testing.F) {
	for array := range arrays {
		f.Add(array)
	}
	f.Fuzz(func(t *testing.T, array string) {
		if got, _ := arranged(array); len(got) > 3*maxDimensions*(maxGaps+len(array)) {
			t.Errorf("got %d bytes", len(got))
		}
	})
}
