package wss_test

import (
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/soap/wss/wsstest"
	"github.com/weft/weft/internal/xml/xmltree"
)

const (
	wsse = `xmlns:wsse="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"`
	wsu  = `xmlns:wsu="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd"`

	// order has data with repeated ids, which are no ids to a signature.
	order = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header>` +
		`<To xmlns="http://www.w3.org/2005/08/addressing">urn:bank</To>` +
		`<wsse:Security ` + wsse + `><wsse:UsernameToken><wsse:Username>ann</wsse:Username></wsse:UsernameToken></wsse:Security>` +
		`</s:Header><s:Body><pay><to Id="1" id="1">Bo</to><sum Id="1" id="1">10</sum><note href="#n"/></pay></s:Body></s:Envelope>`
)

func verifierOf(t testing.TB, allowsSHA1 bool, paths ...string) *wss.Verifier {
	t.Helper()
	verifier, err := wss.NewVerifier(paths, allowsSHA1)
	if err != nil {
		t.Fatal(err)
	}
	return verifier
}

func verify(t testing.TB, v *wss.Verifier, message string, now time.Time) (*wss.Verified, error) {
	t.Helper()
	document, err := xmltree.ParseString(message, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return v.Verify(document.Root, now)
}

// expect takes an empty reason for a message that must pass.
func expect(t *testing.T, v *wss.Verifier, message string, now time.Time, reason string) {
	t.Helper()
	_, err := verify(t, v, message, now)
	if reason == "" && err != nil || reason != "" && (err == nil || !strings.Contains(err.Error(), reason)) {
		t.Errorf("got %v, want %q, for\n%s", err, reason, message)
	}
}

// element returns the first of that name, as it is written.
func element(message, name string) string {
	return regexp.MustCompile(`(?s)<` + name + `[ >].*?</` + name + `>`).FindString(message)
}

func TestWhatIsRefused(t *testing.T) {
	party := wsstest.New(t, "partner", wsstest.Options{ECDSA: true})
	verifier := verifierOf(t, false, party.Certificate)
	good := party.Sign(order, time.Minute)
	body := element(good, "s:Body")
	timestamp := element(good, "wsu:Timestamp")
	to := element(good, "To")
	reference := element(good, "ds:Reference")
	const forged = `<s:Body><pay><to>Eve</to></pay></s:Body>`
	inHeader := func(block string) []string { return []string{"</s:Header>", block + "</s:Header>"} }
	inSecurity := func(part string) []string { return []string{"</wsse:Security>", part + "</wsse:Security>"} }
	const transform = `<ds:Transform Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#"/>`

	for name, c := range map[string]struct {
		// changes are old and new texts, in turn.
		changes []string
		reason  string
	}{
		"as it was signed":        {},
		"spelt otherwise":         {[]string{">10<", "><![CDATA[1]]><!-- -->&#48;<", `Id="1" id="1"`, `id='1'  Id='1'`}, ""},
		"with another's Security": {inHeader(`<wsse:Security ` + wsse + ` s:actor="urn:next-hop"/>`), ""},

		"unsigned":                 {[]string{element(good, "ds:Signature"), ""}, "it is not signed"},
		"a changed Body":           {[]string{">10<", ">90<"}, "its Body has changed"},
		"a changed address":        {[]string{"urn:bank", "urn:other"}, "its To has changed"},
		"a changed user":           {[]string{">ann<", ">bob<"}, "its UsernameToken has changed"},
		"a changed Timestamp":      {[]string{"<wsu:Created>", "<wsu:Created> "}, "its Timestamp has changed"},
		"an added instruction":     {[]string{"<pay>", "<pay><?p?>"}, "its Body has changed"},
		"a reference taken out":    {[]string{reference, ""}, "was not made by CN=partner"},
		"the Body in the header":   {append(inHeader("<aside>"+body+"</aside>"), body, forged), "its Body is not what is signed"},
		"the Body in the Body":     {[]string{body, "<s:Body><pay/>" + body + "</s:Body>"}, "its Body is not what is signed"},
		"a second Body":            {[]string{body, body + forged}, "may hold only a Header and then a Body"},
		"a Body before it":         {[]string{"<s:Header>", `<x:Body xmlns:x="urn:x"/><s:Header>`}, "may hold only a Header and then a Body"},
		"the Body's id twice":      {append(inHeader("<aside>"+body+"</aside>"), ">10<", ">90<"), "more than once"},
		"its id as a plain one":    {inHeader(`<x ID="` + regexp.MustCompile(`id-\w+`).FindString(body) + `"/>`), "more than once"},
		"any wsu:Id twice":         {inHeader(`<x ` + wsu + ` wsu:Id="a"><y wsu:Id="a"/></x>`), `the id "a" more than once`},
		"an id of the Body's data": {inHeader(`<x xmlns:o="urn:o" o:id="1"/>`), `the id "1" more than once`},
		"a value for a link":       {inHeader(`<x id="n">Eve</x>`), `refers to the id "n", which is not signed`},
		"a large SignedInfo":       {[]string{"</ds:SignedInfo>", strings.Repeat("<s:x/>", 3000) + "</ds:SignedInfo>"}, "SignedInfo is larger than 128 KiB"},
		"a long namespace":         {[]string{"<pay>", `<pay xmlns="` + strings.Repeat("x", 1001) + `">`}, "a namespace is longer than 1000 bytes"},
		"the Timestamp hidden":     {[]string{timestamp, "<aside>" + timestamp + "</aside>"}, "its signed Timestamp is not where it belongs"},
		"the Timestamp as a block": {append(inHeader(timestamp), timestamp, ""), "its signed Timestamp is not where it belongs"},
		"a new Timestamp":          {[]string{timestamp, "<aside>" + timestamp + "</aside><wsu:Timestamp " + wsu + "/>"}, "its Timestamp is not what is signed"},
		"two Timestamps":           {inSecurity("<wsu:Timestamp " + wsu + "/>"), "more than one Timestamp"},
		"the address hidden":       {append(inSecurity(to), to, ""), "its signed To is not where it belongs"},
		"the address in KeyInfo":   {[]string{to, "", "</ds:KeyInfo>", to + "</ds:KeyInfo>"}, "its signed To is not where it belongs"},
		"a second address":         {[]string{to, `<To xmlns="urn:x">urn:other</To>` + to}, "an unsigned To beside"},
		"a second user":            {inSecurity("<wsse:UsernameToken/>"), "an unsigned UsernameToken beside"},
		"two Security blocks":      {inHeader(`<wsse:Security ` + wsse + `/>`), "two Security blocks"},
		"two signatures":           {inSecurity(element(good, "ds:Signature")), "more than one Signature"},
		"two SignedInfos":          {[]string{"<ds:SignatureValue>", "<ds:SignedInfo/><ds:SignatureValue>"}, "more than one SignedInfo"},
		"a reference outside":      {[]string{`<ds:Reference URI="#`, `<ds:Reference URI="http://127.0.0.1/#`}, "no element of the message"},
		"a reference to it all":    {[]string{reference, regexp.MustCompile(`URI="[^"]*"`).ReplaceAllString(reference, `URI=""`)}, "no element of the message"},
		"too many references":      {[]string{reference, strings.Repeat(reference, 32)}, "more than 32 references"},
		"XSLT":                     {[]string{transform, `<ds:Transform Algorithm="http://www.w3.org/TR/1999/REC-xslt-19991116"/>`}, "not canonicalisation"},
		"two transforms":           {[]string{transform, transform + transform}, "more than one Transform"},
		"HMAC":                     {[]string{"ecdsa-sha256", "hmac-sha256"}, "not supported"},
		"a digest by SHA-1":        {[]string{"2001/04/xmlenc#sha256", "2000/09/xmldsig#sha1"}, "needs allow_sha1"},
		"a token of another kind":  {[]string{"#X509v3", "#Kerberos"}, "not an X.509 certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			message := strings.NewReplacer(c.changes...).Replace(good)
			if c.changes != nil && message == good {
				t.Fatal("nothing is changed")
			}
			expect(t, verifier, message, time.Now(), c.reason)
		})
	}
}

func TestWeftsOwnMessageCannotBeSentBack(t *testing.T) {
	authority := wsstest.New(t, "authority", wsstest.Options{ECDSA: true})
	weft := wsstest.New(t, "weft", wsstest.Options{ECDSA: true, Issuer: authority})
	signer, err := wss.NewSigner(wss.Signing{Certificate: weft.Certificate, Key: weft.Key})
	if err != nil {
		t.Fatal(err)
	}
	for trusted, reason := range map[*wsstest.Party]string{authority: "as Weft's own messages are", weft: ""} {
		verifier := verifierOf(t, false, trusted.Certificate)
		verifier.Beside(signer)
		expect(t, verifier, weft.Sign(order, time.Minute), time.Now(), reason)
	}
}

func TestWhoIsTrusted(t *testing.T) {
	issued := func(name string, issuer *wsstest.Party, change func(*x509.Certificate)) *wsstest.Party {
		return wsstest.New(t, name, wsstest.Options{ECDSA: true, Issuer: issuer, Change: change})
	}
	authority := issued("authority", nil, nil)
	member := issued("member", authority, nil)
	shortLived := issued("short", authority, func(c *x509.Certificate) { c.NotAfter = time.Now().Add(time.Minute) })
	later := time.Now().Add(2 * time.Minute)
	for name, c := range map[string]struct {
		signer, trusted *wsstest.Party
		reference       wss.KeyReference
		reason          string
	}{
		"a listed one":                 {signer: member, trusted: member},
		"one that it has issued":       {signer: member, trusted: authority},
		"a stranger of the same name":  {signer: issued("member", nil, nil), trusted: member, reason: "not trusted"},
		"a forger's authority":         {signer: issued("member", issued("authority", nil, nil), nil), trusted: authority, reason: "not trusted"},
		"one that a member has issued": {signer: issued("friend", member, nil), trusted: member, reason: "not trusted"},
		"expired, and issued":          {signer: shortLived, trusted: authority, reason: "expired"},
		"expired, and listed":          {signer: shortLived, trusted: shortLived, reason: "expired"},
		"expired, and only named":      {signer: shortLived, trusted: shortLived, reference: wss.Thumbprint, reason: "expired"},
		"listed, and only named":       {signer: member, trusted: member, reference: wss.IssuerSerial},
		"issued, and only named":       {signer: member, trusted: authority, reference: wss.IssuerSerial, reason: "holds no certificate"},
		"one that is not for signing": {
			signer: issued("web", authority, func(c *x509.Certificate) { c.KeyUsage = x509.KeyUsageKeyAgreement }), trusted: authority, reason: "not for signing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			signer, err := wss.NewSigner(wss.Signing{Certificate: c.signer.Certificate, Key: c.signer.Key, Reference: c.reference})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, verifierOf(t, false, c.trusted.Certificate), wsstest.Secure(t, wss.Policy{Signer: signer}, order), later, c.reason)
		})
	}
}

func TestSHA1IsSentAndTakenOnlyByName(t *testing.T) {
	party := wsstest.New(t, "old", wsstest.Options{})
	signer, err := wss.NewSigner(wss.Signing{Certificate: party.Certificate, Key: party.Key, SHA1: true})
	if err != nil {
		t.Fatal(err)
	}
	message := wsstest.Secure(t, wss.Policy{Signer: signer}, order)
	expect(t, verifierOf(t, false, party.Certificate), message, time.Now(), "needs allow_sha1")
	expect(t, verifierOf(t, true, party.Certificate), message, time.Now(), "")
}

func TestARequestIsTakenOnceWhileItLasts(t *testing.T) {
	party := wsstest.New(t, "partner", wsstest.Options{ECDSA: true})
	verifier := verifierOf(t, false, party.Certificate)
	var replays wss.Replays
	admit := func(message string, after time.Duration) error {
		now := time.Now().Add(after)
		verified, err := verify(t, verifier, message, now)
		if err != nil {
			return err
		}
		return replays.Admit(verified, now)
	}
	first := party.Sign(order, 10*time.Minute)
	timeless := party.Sign(order, 0)
	if err := errors.Join(admit(first, 0), admit(party.Sign(order, 10*time.Minute), 0), admit(timeless, 0)); err != nil {
		t.Fatal(err)
	}
	respelt := strings.Replace(first, "<ds:SignatureValue>", "<ds:SignatureValue>\n", 1)
	for _, err := range []error{admit(first, 0), admit(respelt, 0), admit(timeless, 4*time.Minute), admit(first, 9*time.Minute)} {
		if !errors.Is(err, wss.ErrRefused) {
			t.Error("a repeated request gives", err)
		}
	}
	if err := admit(timeless, 10*time.Minute); err != nil {
		t.Error("a request is remembered for ever:", err)
	}
}

func TestSecuringSharesOneBlock(t *testing.T) {
	party := wsstest.New(t, "first", wsstest.Options{ECDSA: true})
	next := wsstest.New(t, "next", wsstest.Options{ECDSA: true})
	signed := party.Sign(order, time.Minute)
	if stamped := wsstest.Secure(t, wss.Policy{Timestamp: new(time.Hour)}, signed); party.Check(stamped) != nil {
		t.Error("a timestamp has spoilt a signature:", stamped)
	}
	again := next.Sign(signed, time.Minute)
	for _, name := range []string{"wsse:Security", "wsse:UsernameToken", "wsse:BinarySecurityToken", "wsu:Timestamp", "ds:Signature"} {
		if count := strings.Count(again, "</"+name+">"); count != 1 {
			t.Errorf("%d of %s", count, name)
		}
	}
	if err := next.Check(again); err != nil {
		t.Error(err)
	}
}

// FuzzVerify holds that no change makes a message pass with another Body.
func FuzzVerify(f *testing.F) {
	party := wsstest.New(f, "partner", wsstest.Options{ECDSA: true})
	verifier := verifierOf(f, true, party.Certificate)
	good := party.Sign(order, time.Hour)
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(strings.Index(good, ">10<")), uint16(2), ">9")
	f.Fuzz(func(t *testing.T, at, length uint16, text string) {
		start := int(at) % len(good)
		document, err := xmltree.ParseString(good[:start]+text+good[min(start+int(length), len(good)):], xmltree.Limits{})
		if err != nil {
			return
		}
		_, err = verifier.Verify(document.Root, time.Now())
		if err == nil && xmltree.Child(document.Root, "Body").InnerText() != "Bo10" {
			t.Error("this passes:", document.Fragment())
		}
	})
}

// BenchmarkSignAndVerify shows whether the cost follows the size of the message.
func BenchmarkSignAndVerify(b *testing.B) {
	party := wsstest.New(b, "partner", wsstest.Options{ECDSA: true})
	verifier := verifierOf(b, false, party.Certificate)
	for _, lines := range []int{3_000, 30_000} {
		var body strings.Builder
		for i := range lines {
			fmt.Fprintf(&body, `<p%d:line xmlns:p%[1]d="urn:%[1]d" Id="l%[1]d">text</p%[1]d:line>`, i)
		}
		message := strings.Replace(order, "</pay>", body.String()+"</pay>", 1)
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				if _, err := verify(b, verifier, party.Sign(message, time.Minute), time.Now()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
