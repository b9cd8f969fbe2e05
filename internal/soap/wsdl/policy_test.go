package wsdl

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

func TestPolicies(t *testing.T) {
	const (
		old   = `<UsingAddressing xmlns="http://schemas.xmlsoap.org/ws/2004/08/addressing/policy"/>`
		newer = `<Addressing xmlns="http://www.w3.org/2007/05/addressing/metadata"/>`
	)
	for assertion, want := range map[string]policy{
		old:   {addressing: envelope.Addressing2004},
		newer: {addressing: envelope.Addressing},
		`<All><OptimizedMimeSerialization/></All>`:      {mtom: true},
		`<OptimizedMimeSerialization Optional="true"/>`: {},
		`<PolicyReference URI="#p"/>`:                   {},
	} {
		text := sample{types: wrapper("Op", "")}.text("http://h/")
		text = strings.Replace(text, `<types>`, `<Policy Id="p">`+assertion+`</Policy><types>`, 1)
		text = strings.Replace(text, `<soap:binding `, `<PolicyReference URI="#p"/><soap:binding `, 1)
		if got := mustRead(t, text).operations[0].policy; got != want {
			t.Errorf("%s: got %+v", assertion, got)
		}
	}
}

func TestTheActionOfWSAddressing(t *testing.T) {
	text := sample{types: wrapper("Op", "")}.text("http://h/")
	text = strings.Replace(text, `<soap:binding `, `<UsingAddressing/><soap:binding `, 1)
	bare := strings.Replace(text, `soapAction="act"`, "", 1)
	for want, text := range map[string]string{
		"act":                  text,
		"own":                  strings.Replace(text, `<input message`, `<input w:Action="own" message`, 1),
		"urn:t:P:OpRequest":    bare,
		"urn:t:P:Named":        strings.Replace(bare, `<input message`, `<input name="Named" message`, 1),
		"urn:t:P:Op":           strings.Replace(bare, `<output message="t:Out"/>`, "", 1),
		"http://t/P/OpRequest": strings.ReplaceAll(bare, "urn:t", "http://t/"),
	} {
		if got := mustRead(t, text).operations[0].action; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyTheOlderAddressingNeedsAReplyTo(t *testing.T) {
	op := mustRead(t, sample{types: wrapper("Op", "")}.text("http://h/")).operations[0]
	for namespace, wantsReplyTo := range map[string]bool{envelope.Addressing2004: true, envelope.Addressing: false} {
		op.addressing = namespace
		b := xmltree.NewBuilder(xmltree.Unmetered)
		op.addressingBlocks(b)
		blocks, err := b.Fragment()
		got := blocks.String()
		hasAction := strings.HasPrefix(got, `<wsa:Action xmlns:wsa="`+namespace+`">act<`)
		if err != nil || !hasAction || strings.Contains(got, "/role/anonymous</wsa:Address></wsa:ReplyTo>") != wantsReplyTo {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
