package wsipl

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
)

// problemsIn compiles a script with one element in a task or in a template.
func problemsIn(where place, element string) string {
	if where == inTemplates {
		element = "<compose>" + element + "</compose>"
	}
	text := `<script xmlns="` + inputs.Namespace + `"><task name="T">` + element + `</task><response name="T"/></script>`
	_, err := Parse("s.wsipl", []byte(text))
	return fmt.Sprint(err)
}

func TestOneEntryAddsAnInstruction(t *testing.T) {
	original := instructionSpecs
	t.Cleanup(func() { instructionSpecs = original })
	instructionSpecs = append(slices.Clip(original), instructionSpec{
		name:       "greet",
		places:     inTemplates,
		attributes: []string{"name"},
		compile: func(c *compiler, n *xmltree.Node) instruction {
			c.Errorf(n, "compiled as greet")
			return text("")
		},
	})
	for _, c := range []struct {
		where         place
		element, want string
	}{
		{where: inTemplates, element: `<greet name="T"/>`, want: "compiled as greet"},
		{where: inTemplates, element: `<greet nom="T"/>`, want: "unknown attribute nom"},
		{where: inTasks, element: `<greet name="T"/>`, want: "greet cannot stand here in task"},
		{where: inTemplates, element: `<salute name="T"/>`, want: "unknown element salute"},
	} {
		if got := problemsIn(c.where, c.element); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.element, got, c.want)
		}
	}
}

func TestEachInstructionHasItsOwnCompileFunction(t *testing.T) {
	owners := map[uintptr]string{}
	for _, spec := range instructionSpecs {
		if spec.compile == nil || spec.places == 0 {
			t.Errorf("%s needs a compile function and a place", spec.name)
		}
		function := reflect.ValueOf(spec.compile).Pointer()
		if other, taken := owners[function]; taken {
			t.Errorf("%s compiles as %s", spec.name, other)
		}
		owners[function] = spec.name
	}
}

func TestTheSchemaListsTheSameInstructions(t *testing.T) {
	data, err := os.ReadFile("../schemas/wsipl.xsd")
	if err != nil {
		t.Fatal(err)
	}
	elementName := regexp.MustCompile(`<xs:element (?:ref="w:|name=")([\w-]+)"`)
	for group, where := range map[string]place{"instruction": inTasks, "template": inTemplates} {
		_, rest, _ := strings.Cut(string(data), `<xs:group name="`+group+`">`)
		content, _, _ := strings.Cut(rest, "</xs:group>")
		var listed []string
		for _, match := range elementName.FindAllStringSubmatch(content, -1) {
			listed = append(listed, match[1])
		}
		slices.Sort(listed)
		want := instructionNames(where)
		slices.Sort(want)
		if !slices.Equal(listed, want) {
			t.Errorf("the schema's group %s has %v, and the compiler has %v", group, listed, want)
		}
	}
}
