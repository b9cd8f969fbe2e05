package wsipl

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/weft/weft/service"
)

func TestValidateThrowsAnExceptionThatAHandlerCanCatch(t *testing.T) {
	readFile := func(path string) ([]byte, error) {
		if path != filepath.Join("folder", "n.xsd") {
			return nil, fs.ErrNotExist
		}
		return []byte(`<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="n" type="int" default="1"/></schema>`), nil
	}
	for contents, want := range map[string]string{
		`<n/><n>2</n>`: `<n/><n>2</n>`,
		`<n>x</n>`:     `<caught>the XML is not valid: /n: "x" must be of type int</caught>`,
		``:             `<caught>the XML is not valid: / must have an element</caught>`,
	} {
		script, err := ParseWith("folder/s.wsipl", []byte(`<w:script xmlns:w="http://www.csis.hku.hk/~wsipl">
			<w:task name="T"><w:compose>`+contents+`</w:compose><w:validate schema="n.xsd"/></w:task>
			<w:exception-handler name="T"><w:compose><caught><w:value-of select="$exception-message"/></caught></w:compose></w:exception-handler>
			<w:response name="T"/></w:script>`), readFile)
		if err != nil {
			t.Fatal(err)
		}
		bound, err := script.Bind(service.Environment{})
		if err != nil {
			t.Fatal(err)
		}
		reply, err := bound.Call(t.Context(), service.Request(nil))
		if err != nil || reply.Contents.String() != want {
			t.Errorf("%s: got %s, %v", contents, reply.Contents, err)
		}
	}
}
