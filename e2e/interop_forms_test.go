//go:build interop

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/lang/page"
)

// everyControl has each kind, in each state that changes what it submits.
const everyControl = `
	<input type=hidden name=hidden value="a&#10;b &amp;=+*~'%é€東"><input type=hidden name=_charset_>
	<input name=text value=" a&#10;b "><input name=empty><input value=nameless><input type=odd name=odd value=1>
	<input name="q&quot;u[]&#10;é" value=1><input name=twice value=1><input name=twice value=2>
	<input type=search name=search value=s dirname=search.dir><input type=tel name=tel value="+1 2"><input type=password name=pw value=p>
	<input type=url name=url value=" http://a/ "><input type=email name=mail value=" a@b "><input type=email multiple name=mails value="a@b , c@d">
	<input type=number name=n value=1.50><input type=number name=badN value="1,5">
	<input type=date name=d value=2026-01-31><input type=date name=badD value=31/01/2026><input type=time name=t value=09:30>
	<input type=month name=m value=2026-01><input type=week name=w value=2026-W05><input type=datetime-local name=dt value="2026-01-31 09:30:00">
	<input type=color name=c value=#FFAA00><input type=color name=noC>
	<input type=range name=r><input type=range name=r2 min=1 max=4><input type=range name=r3 min=0 max=1 step=0.1 value=0.26><input type=range name=r4 value=500>
	<input type=checkbox name=on checked><input type=checkbox name=off><input type=CHECKBOX name=box value="" checked>
	<input type=radio name=radio value=1 checked><input type=radio name=radio value=2 checked><input type=radio name=noRadio value=1>
	<select name=first><option disabled>x<option> a&nbsp; b </select><select name=last><option selected>1<option selected value=2>two</select>
	<select name=many multiple><option selected>1<option>2<optgroup disabled><option selected>3</optgroup><option selected label=L>4</select>
	<select name=none multiple><option>1</select><select name=list size=3><option>1</select><select name=bare></select>
	<textarea name=area>

a&#13;b
 c</textarea><textarea name=noArea></textarea>
	<input name=readonly value=1 readonly><input name=disabled value=1 disabled><input name=unseen value=1 style="display:none">
	<fieldset disabled name=set><legend><input name=inLegend value=1></legend><legend><input name=inSecond></legend><input name=inSet></fieldset>
	<template><input name=inTemplate></template><output name=out>1</output><object name=object></object>
	<input type=file name=file><input type=reset name=reset><input type=button name=button value=1><button type=button name=button2></button>
	<input type=submit name=go><input type=submit name=other value=1>`

// formCase is a form, and the same filling of it in a definition and in a browser.
type formCase struct {
	name, page string
	charset    string // default: UTF-8
	// service has more attributes for the SERVICE, and request is the JSON for its inputs.
	service, inputs, request string
	// script has f for the form and $ for querySelector. It submits with the first button unless it clicks.
	script string
	upload string // the name of a field that gets a file
}

var formCases = []formCase{
	{name: "get", page: `<form action="/got?dropped=1#part">` + everyControl + `</form>`},
	{name: "post", page: `<form method=POST action="/got?kept=é">` + everyControl + `</form>`},
	{name: "multipart", page: `<form method=post enctype=multipart/form-data action=/got>` + everyControl + `</form>`},
	{name: "plain", page: `<form method=post enctype=text/plain action=/got>` + everyControl + `</form>`},
	{name: "latin", charset: "windows-1252", page: `<form method=post action="/got?é=€">` + everyControl + `</form>`},
	{name: "latinParts", charset: "windows-1252", page: `<form method=post enctype=multipart/form-data action=/got>` + everyControl + `</form>`},
	{name: "accepts", page: `<form method=post accept-charset="nonsense shift_jis" action=/got>` + everyControl + `</form>`},
	{name: "getIgnoresEnctype", page: `<form enctype=multipart/form-data action=/got><button></button></form>`},
	{name: "base", page: `<base href=/got/a/b/><form method=post action="../c d/%2F/blå\e"><button name=b></button></form>`},
	{name: "inTable", page: `<table><form action=/got><tr><td><input name=a value=1><input type=submit></form><form><tr><td><input name=b></form></table>`},
	{name: "outside", page: `<input form=f name=before value=1><form id=f action=/got><input name=away form=g><input type=submit></form><input form=f name=after>`},
	{name: "image", page: `<form action=/got><input name=a><input type=image name=map value=v><input name=z></form>`, script: `$("[type=image]").click()`},
	{
		name: "filled",
		page: `<form method=post action=/got><input name=text value=old><textarea name=area>old</textarea>
			<input type=hidden name=news value=0><input type=checkbox name=news value=1 checked><input type=checkbox name=terms value=yes>
			<input type=checkbox name=tag value=a checked><input name=between><input type=checkbox name=tag value=b><input type=checkbox name=tag value=c>
			<input type=radio name=paid value=Y checked><input type=radio name=paid value=N>
			<select name=land><option value=de>Germany<option value=se>Sweden</select>
			<select name=many multiple><option selected>1<option>2<option value=3>three</select>
			<input name=line value=1><input name=count value=1><input name=line value=2><input name=count value=2><input type=submit name=go value=Go></form>`,
		inputs: `<VARIABLE NAME="text"/><VARIABLE NAME="area"/><VARIABLE NAME="news" TYPE="Boolean"/><VARIABLE NAME="terms" TYPE="Boolean"/>
			<VARIABLE NAME="tag" TYPE="String[]"/><VARIABLE NAME="paid" TYPE="Boolean"/><VARIABLE NAME="land"/>
			<VARIABLE NAME="many" TYPE="String[]"/><VARIABLE NAME="line" TYPE="String[]"/>`,
		request: `{"text": "Zoë & <b>", "area": "a\nb", "news": false, "terms": true, "tag": ["c", "b"], "paid": false, "land": "Sweden",
			"many": ["2", "three"], "line": ["x", "y"]}`,
		script: `f.text.value = "Zoë & <b>"; f.area.value = "a\nb"; f.news[1].checked = false; f.terms.checked = true; f.paid.value = "N";
			f.tag.forEach(box => box.checked = box.value != "a"); f.land.selectedIndex = 1;
			[...f.many.options].forEach((option, i) => option.selected = i > 0); f.line[0].value = "x"; f.line[1].value = "y";`,
	},
	{
		name:   "namedButton",
		page:   `<form action=/elsewhere><button name=do value=drop></button><button name=do value=keep formmethod=post formaction=/got formenctype=multipart/form-data></button></form>`,
		inputs: `<VARIABLE NAME="do" VALUE="keep"/>`, script: `f.do[1].click()`,
	},
	{
		name:    "pressed",
		page:    `<form action=/got><input type=submit name=first><button id=second formmethod=post></button><input name=a></form>`,
		service: `PRESS="css:#second"`, script: `$("#second").click()`,
	},
	{name: "noButton", page: `<form action=/got><input name=a><input type=submit name=go></form>`, service: `PRESS="none"`, script: `f.submit() // no click`},
	{
		name:   "postBack",
		page:   `<form method=post action=/got><input type=hidden name=__EVENTTARGET><input type=submit name=go></form>`,
		inputs: `<VARIABLE NAME="__EVENTTARGET" VALUE="grid$1"/>`, script: `f.__EVENTTARGET.value = "grid$1"; f.submit() // no click`,
	},
	{
		name:    "upload",
		page:    `<form method=post enctype=multipart/form-data action=/got><input type=file name=scan><input type=file name=unused><input type=submit></form>`,
		inputs:  `<VARIABLE NAME="scan" TYPE="File"/>`,
		request: `{"scan": {"#text": "AP8NCgo=", "@filename": "blå \"1\".png", "@content-type": "image/png"}}`,
		upload:  "scan",
	},
}

// requestText is all of a request that a form decides, with the random boundary taken out.
func requestText(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	text := fmt.Sprintf("%s %s\nContent-Type: %s\nOrigin: %s\nReferer: %s\n\n%s",
		r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("Origin"), r.Referer(), body)
	if _, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); params["boundary"] != "" {
		return strings.ReplaceAll(text, params["boundary"], "BOUNDARY")
	}
	return text
}

// TestInteropFormsAreSentAsChromiumSendsThem needs Debian's chromium, chromium-driver and python3-selenium.
func TestInteropFormsAreSentAsChromiumSendsThem(t *testing.T) {
	received := make(chan string, 2*len(formCases))
	receive := func(w http.ResponseWriter, r *http.Request) {
		received <- requestText(r)
		answers(http.StatusOK, "text/html", "<title>received</title>")(w, r)
	}
	handlers := pages{"/got": receive, "/got/": receive}
	for _, c := range formCases {
		charset := cmp.Or(c.charset, "utf-8")
		encoded, err := page.Encode("<!DOCTYPE html>"+c.page, charset)
		if err != nil {
			t.Fatal(err)
		}
		handlers["/"+c.name] = answers(http.StatusOK, "text/html; charset="+charset, encoded)
	}
	site := serve(t, handlers)

	type browserJob struct {
		URL, Script string
		Files       map[string]string
	}
	var jobs []browserJob
	definitions := files{}
	for _, c := range formCases {
		job := browserJob{URL: site.URL + "/" + c.name, Script: c.script}
		if !strings.Contains(c.script, "click") {
			job.Script += `;$("[type=submit], button:not([type])").click()`
		}
		if c.upload != "" {
			job.Files = map[string]string{c.upload: saved(t, t.TempDir(), `blå "1".png`, "\x00\xff\r\n\n")}
		}
		jobs = append(jobs, job)
		definitions[c.name+".widl"] = fmt.Sprintf(`<WIDL MODE="browser"><SERVICE NAME="send" URL="%s" FORM="doc.form[0]" INPUT="i" %s/>
			<INPUT NAME="i">%s</INPUT></WIDL>`, job.URL, c.service, c.inputs)
	}
	list, err := json.Marshal(jobs)
	if err != nil {
		t.Fatal(err)
	}
	output(t, "/usr/bin/python3", "testdata/sites/submit_forms.py", string(list))

	g := setup{files: definitions}.start(t)
	for _, c := range formCases {
		g.post("/"+c.name+".send", "application/json", cmp.Or(c.request, "{}")).has(http.StatusOK)
	}
	close(received)
	var all []string
	for text := range received {
		all = append(all, text)
	}
	if len(all) != 2*len(formCases) {
		t.Fatalf("%d requests came for %d forms", len(all), len(formCases))
	}
	for i, c := range formCases {
		if chromium, weft := all[i], all[len(formCases)+i]; chromium != weft {
			t.Errorf("%s\nChromium sent %q\n    Weft sent %q", c.name, chromium, weft)
		}
	}
}
