package recorder

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/request/secrets"
)

func TestMask(t *testing.T) {
	_, p := Start(t.Context(), "test")
	defer p.End()
	p.Secrets().Add("O'Neil&é", "7")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<a>O'Neil&é</a>")
	for text, want := range map[string]string{
		"O&apos;Neil&amp;é, O%27Neil%26%E9, 7": "*, *, 7",
		utf16:                                  "\ufeff<a>*</a>",
		"<w:Password t='d'><![CDATA[x]]></w:Password><token>\n x</token><SessionId>x</SessionId>":                                            "<w:Password t='d'>*</w:Password><token>\n *</token><SessionId>*</SessionId>",
		`<a href="/n;jsessionid=x?a=1&amp;api_key=x" password="x"><input name="csrf_token" value="x">`:                                       `<a href="/n;jsessionid=*?a=1&amp;api_key=*" password="*"><input name="csrf_token" value="*">`,
		`<a password="x y" token='x "y"'><input name=token value=x y><namevaluepair name="password">x y</namevaluepair> {"@password":"x y"}`: `<a password="*" token='*'><input name=token value=* y><namevaluepair name="password">*</namevaluepair> {"@password":"*"}`,
		`access_token=x&a=1 {"secretKey": "x\"y"}`:                                                                                           `access_token=*&a=1 {"secretKey": "*"}`,
		"<session>Keynote</session><Tokens>3</Tokens><token/>a":                                                                              "<session>Keynote</session><Tokens>3</Tokens><token/>a",
	} {
		if got := strings.ReplaceAll(string(p.maskBody([]byte(text))), secrets.Masked, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASensitiveValueIsMaskedHoweverItIsWritten(t *testing.T) {
	for _, written := range []string{
		`<input name="password" type="hidden" value="%s"/>`,
		`<INPUT VALUE = '%s' NAME = 'token'>`,
		`<input value="%s" title="<" name="user[password]">`,
		`<textarea rows=2 name="secret">%s</textarea>`,
		"Content-Disposition: form-data; name=\"token\"\r\n\r\n%s\r\n--B",
		`<a password="%s" b="c"/>`,
		`<a token='%s'>d</a>`,
		`<namevaluepair name="password">%s</namevaluepair>`,
	} {
		if got, want := maskSensitive(fmt.Sprintf(written, "a>b c")), fmt.Sprintf(written, secrets.Masked); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for text, want := range map[string]string{
		`<namevaluepair name="token">a<![CDATA[<b>]]>c</namevaluepair>`: `<namevaluepair name="token">*</namevaluepair>`,
		`user%5Bname%5D=a&user%5Bpassword%5D=b`:                         `user%5Bname%5D=a&user%5Bpassword%5D=*`,
		`<input value=a name=token><input value=b name=tokens>`:         `<input value=* name=token><input value=b name=tokens>`,
	} {
		if got := strings.ReplaceAll(maskSensitive(text), secrets.Masked, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMaskingKeepsTheShapeOfADocument(t *testing.T) {
	_, r := Start(t.Context(), "test")
	defer r.End()
	r.Secrets().Add("100", "item", "a&b<c>", "key-0123456789abcdef")
	for text, want := range map[string]string{
		`{"quantity": 100, "n": 1001, "item": "item"}`:                   `{"quantity": "*", "n": 1001, "item": "*"}`,
		`["\"/a?key=abc\" b", "a\u0026b<c>"]`:                            `["\"/a?key=*\" b", "*"]`,
		`{"token": ["x"], "a": {"token": {}}, "key-0123456789abcdef":1}`: `{"token": ["*"], "a": {"token": {}}, "*":1}`,
	} {
		if got := strings.ReplaceAll(r.MaskJSON(text), secrets.Masked, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for text, want := range map[string]string{
		`<item n="100">a&amp;amp;b&amp;lt;c></item>100<token>x</token>`: `<item n="*">*</item>*<token>*</token>`,
		`<said>&lt;password&gt;x&amp;amp;y&lt;/password&gt;</said>`:     `<said>&lt;password&gt;*&lt;/password&gt;</said>`,
	} {
		if got := strings.ReplaceAll(r.MaskXML(text), secrets.Masked, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
