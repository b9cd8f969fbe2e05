package widl_test

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
)

// submitted returns the body that a form's action gets, as the reply's one value.
func submitted(t *testing.T, mode, form, inputs, query string) string {
	t.Helper()
	return siteWith(t, mode, `<SERVICE NAME="s" URL="/" FORM="css:form" INPUT="i" OUTPUT="o"/><INPUT NAME="i">`+inputs+`</INPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				write(w, "<form method=post "+form)
				return
			}
			body, _ := io.ReadAll(r.Body)
			_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
			write(w, "<p>"+html.EscapeString(strings.ReplaceAll(string(body), "--"+cmp.Or(params["boundary"], "none"), "")))
		})(query)
}

func TestFillingAForm(t *testing.T) {
	const (
		text    = `<VARIABLE NAME="a"/>`
		boolean = `<VARIABLE NAME="a" TYPE="Boolean"/>`
		list    = `<VARIABLE NAME="a" TYPE="String[]"/>`
		file    = `<VARIABLE NAME="a" TYPE="File"/>`
		menu    = "><select name=a><option value=1>2<option value=2>Two<option value=3>Twice<option value=4>Twice</select>"
		part    = `Content-Disposition: form-data; name=\"a\"; filename=\"a\" Content-Type: `
	)
	for _, c := range []struct{ form, inputs, query, want string }{
		{"><input type=checkbox name=a value=yes>", boolean, "a=true", `"a=yes"`},
		{"><input type=hidden name=a value=0><input type=checkbox name=a checked>", boolean, "a=false", `"a=0"`},
		{"><input type=checkbox name=a checked>", text, "a=", `""`},
		{"><input type=checkbox name=a checked>", text, "a=false", `""`},
		{"><input type=checkbox name=a value=1 checked><input type=checkbox name=a value=2>", list, "a=2", `"a=2"`},
		{"><input type=checkbox name=a value=1 checked>", text, "a=added", `"a=added"`},
		{"><select name=a><option value=1>Yes<option value=2>No</select>", boolean, "a=false", `"a=2"`},
		{menu, text, "a=2", `"a=2"`},
		{menu, text, "a=Two", `"a=2"`},
		{menu, text, "a=Twice", "fault: 2 options of the field a are labelled"},
		{"><select name=a multiple><option selected>1</select>", list, "a=", `""`},
		{"><input type=submit name=a value=Drop><input type=submit name=b value=Keep>", boolean, "a=false", `"b=Keep"`},
		{"><input type=submit name=b value=Save><input type=submit name=a value=Drop>", text, "a=", `"b=Save"`},
		{"><input type=checkbox name=a checked>", `<VARIABLE NAME="a" TYPE="Boolean" VALUE="no"/>`, "", `""`},
		{"><select name=a><option value=1>x</select><select name=a><option value=2>x</select>", list, "a=x&a=x", `"a=1&a=2"`},
		{"><input type=number name=a value=1,5>", "", "", `"a=1%2C5"`},
		{"><input type=submit name=b><input type=submit name=a value=Save>", boolean, "a=true", `"a=Save"`},
		{"><input type=hidden name=__EVENTTARGET value=grid><input type=submit name=b>", "", "", `"__EVENTTARGET=grid"`},
		{"><fieldset disabled><legend><input name=a></legend><input name=b></fieldset>", "", "", `"a="`},
		{"enctype=text/plain><input name=a><input name=b>", text, "a=x%26y", `"a=x&y b="`},
		{"><input name=a>", `<VARIABLE NAME="a" TYPE="Decimal" DECIMAL=","/>`, "a=1.5", `"a=1%2C5"`},
		{"><input name=a>", `<VARIABLE NAME="a" TYPE="Date" FORMAT="d.m.yy"/>`, "a=2026-07-04", `"a=4.7.26"`},
		{"enctype=multipart/form-data><input type=file name=a>", file, "a=aGk=", `"` + part + `application/octet-stream hi --"`},
		{"enctype=multipart/form-data><input type=file name=a>", text, "a=hi", `"` + part + `text/plain hi --"`},
		{"><input type=file name=a>", file, "a=aGk=", "fault: would lose the file for a"},
	} {
		expect(t, c.form+" "+c.query, submitted(t, "", c.form, c.inputs, c.query), c.want)
	}
}

func TestBrowserModeRefusesWhatNoPersonCouldEnter(t *testing.T) {
	got := submitted(t, browserMode, "><input type=radio name=a value=Ja><input type=radio name=a value=Nein>", `<VARIABLE NAME="a" TYPE="Boolean"/>`, "a=false")
	expect(t, "a Boolean", got, "fault: no choice of the field a says false")
	got = submitted(t, browserMode, "><input type=submit name=a value=Delete><input type=submit name=a value=Save>", `<VARIABLE NAME="a"/>`, "a=save")
	expect(t, "a button", got, `fault: none of the buttons named a has the value "save"`)
}

func TestARefreshHidesNoRefusal(t *testing.T) {
	for answer, want := range map[string]string{"<b>Name is taken</b>": "fault: Name is taken", "Saved": `"list"`} {
		got := siteWith(t, browserMode, `<SERVICE NAME="s" URL="/" METHOD="Post" OUTPUT="o"/><OUTPUT NAME="o">
			<CONDITION TYPE="Failure" REF="b" REASONREF="b"/><CONDITION TYPE="Failure" XPATH="not(//p)"/>`+variable(`REF="p"`)+`</OUTPUT>`,
			func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					write(w, "<p>list")
					return
				}
				w.Header().Set("Refresh", "5;url=/")
				write(w, answer)
			})("")
		expect(t, answer, got, want)
	}
}

// TestAWriteIsRepeatedOnlyIfTheLoginStoodInItsWay has the first session end at the POST, which leads through some addresses.
func TestAWriteIsRepeatedOnlyIfTheLoginStoodInItsWay(t *testing.T) {
	for _, c := range []struct {
		service, trail string
		posts          int64
	}{
		{`METHOD="Post"`, "", 2}, {`METHOD="Post"`, "/home", 2}, {`METHOD="Post"`, "/Login.aspx /portal", 2}, {`METHOD="Post"`, "/done /in", 1},
		{`FORM="form"`, "", 2}, {`FORM="form"`, "/in", 2}, {`FORM="form"`, "/done", 1},
	} {
		var logins, posts atomic.Int64
		trail := append([]string{"/"}, strings.Fields(c.trail)...)
		call := site(t, `<SERVICE NAME="s" URL="/" LOGIN="in" OUTPUT="o" `+c.service+`/><SERVICE NAME="in" URL="/in" METHOD="Post"/>
			<OUTPUT NAME="o"><CONDITION TYPE="Login" REF="h1"/></OUTPUT>`,
			func(w http.ResponseWriter, r *http.Request) {
				at := slices.Index(trail, r.URL.Path)
				switch r.Method + r.URL.Path {
				case "POST/in":
					logins.Add(1)
					return
				case "GET/":
					write(w, "<form method=post></form>")
					return
				case "POST/":
					posts.Add(1)
				}
				if logins.Load() == 1 && at+1 < len(trail) {
					http.Redirect(w, r, trail[at+1], http.StatusFound)
				} else if logins.Load() == 1 {
					write(w, "<h1>Sign in")
				}
			})
		if got := call(""); posts.Load() != c.posts || strings.Contains(got, "not sent twice") != (c.posts == 1) {
			t.Errorf("%s %s: %d posts, and %s", c.service, c.trail, posts.Load(), got)
		}
		expect(t, "the next call", call(""), "{}")
	}
}

func TestAFieldThatTheFormLacks(t *testing.T) {
	const form = "><input name=email><input name=mail disabled><input type=submit name=go value=1>"
	const input = `<VARIABLE NAME="mail" NULLOK="true"`
	expect(t, "in browser mode", submitted(t, browserMode, form, input+"/>", "mail=a"), "fault: the form has no field mail; it has email, go.")
	expect(t, "left out", submitted(t, browserMode, form, input+"/>", ""), `"email=&go=1"`)
	expect(t, "added", submitted(t, browserMode, form, input+` ADD="true"/>`, "mail=a"), `"email=&go=1&mail=a"`)
	expect(t, "in an older file", submitted(t, "", form, input+"/>", "mail=a"), `{"v":"email=&go=1&mail=a"}s.s`)
}

const wizard = `<SERVICE NAME="start" URL="/" FORM="form" LOGIN="in" AUTHUSER="u" INPUT="a" OUTPUT="second"/><SERVICE NAME="in" URL="/in"/>
	<INPUT NAME="a"><VARIABLE NAME="name"/></INPUT>
	<OUTPUT NAME="second"><CONDITION CSS="[name=town]" SERVICE="finish"/></OUTPUT>
	<SERVICE NAME="finish" FORM="form" INPUT="b" OUTPUT="frames"/><INPUT NAME="b"><VARIABLE NAME="town"/><VARIABLE NAME="zip"/></INPUT>
	<OUTPUT NAME="frames"><CONDITION CSS="frame" SERVICE="show"/></OUTPUT>
	<SERVICE NAME="show" FOLLOW="frame[1]" OUTPUT="o"/>` + readsP

func TestAWizardGoesOnFromThePageThatItGot(t *testing.T) {
	var logins, starts atomic.Int64
	call := siteWith(t, browserMode, wizard, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/in":
			logins.Add(1)
		case "/":
			write(w, "<form method=post action=two><input name=name></form>")
		case "/two":
			starts.Add(1)
			write(w, "<form method=post action=end><input type=hidden name=state value="+string(body)+"><input name=town><input name=zip></form>")
		case "/end":
			if strings.Contains(string(body), "late") {
				w.WriteHeader(http.StatusUnauthorized)
			}
			write(w, "<frameset><frame src=menu><frame src=result?"+string(body)+"></frameset>")
		default:
			write(w, "<p>"+html.EscapeString(r.RequestURI+" "+r.Header.Get("Authorization")))
		}
	})
	expect(t, "whole", call("name=Ann&town=Reno&zip=1"), `"/result?state=name%3DAnn&town=Reno&zip=1 Basic dTo="`)
	expect(t, "a step's input is the caller's", call("name=Ann&town=Reno"), "fault: the input zip is missing")

	expect(t, "the login ends", call("name=late&town=Reno&zip=1"), "fault: the login ended before s.finish")
	if starts.Load() != 2 || logins.Load() != 1 {
		t.Errorf("the first form was sent %d times, after %d logins", starts.Load(), logins.Load())
	}
	call("name=Ann&town=Reno&zip=1")
	if logins.Load() != 2 {
		t.Error("the next call did not log in")
	}
}

func TestAChainThatOnlyReadsStartsAgainAfterANewLogin(t *testing.T) {
	var session, searchedIn atomic.Int64
	got := site(t, `<SERVICE NAME="s" URL="/search" LOGIN="in" OUTPUT="found"/><SERVICE NAME="in" URL="/in"/>
		<OUTPUT NAME="found"><CONDITION REF="a" SERVICE="show"/></OUTPUT><SERVICE NAME="show" FOLLOW="a" OUTPUT="o"/>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/in":
				session.Add(1)
			case r.URL.Path == "/search":
				searchedIn.Store(session.Load())
				write(w, "<a href=result>")
			case session.Load() == 1:
				w.WriteHeader(http.StatusUnauthorized)
			default:
				write(w, fmt.Sprint("<p>the search of session ", searchedIn.Load()))
			}
		})("")
	expect(t, "a chain", got, `"the search of session 2"`)
}

func TestAFailureHasItsStatusAndEveryReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { write(w, "<ul><li>too &lt;short<li><li>no at sign</ul>") }))
	defer server.Close()
	definition, err := widl.Parse("s.widl", []byte(`<WIDL><SERVICE NAME="s" URL="`+server.URL+`" OUTPUT="o"/>
		<OUTPUT NAME="o"><CONDITION TYPE="Failure" CSS="li" STATUS="422" REASONTEXT="Refused" REASONREF="css:li"/></OUTPUT></WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	s := definition.Bind(service.Environment{})[0]
	_, err = s.Call(t.Context(), service.Message{})
	f := fault.From(err)
	const want = "422 Refused: too <short; no at sign <reason>too &lt;short</reason><reason>no at sign</reason> [422]"
	if got := fmt.Sprint(f.Status, " ", f.Message, " ", f.Detail, " ", s.Signature().Statuses); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAMessageThatAFailedWriteLeftIsNotTheNextCallers(t *testing.T) {
	var logins atomic.Int64
	var messages sync.Map // by session
	call := site(t, `<SERVICE NAME="s" URL="/" METHOD="Post" LOGIN="in" INPUT="i" OUTPUT="o"/><SERVICE NAME="in" URL="/in"/>
		<INPUT NAME="i"><VARIABLE NAME="name"/></INPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/in" {
				w.Header().Set("Set-Cookie", fmt.Sprint("s=", logins.Add(1)))
				return
			}
			oldest, _ := messages.LoadOrStore(r.Header.Get("Cookie"), r.FormValue("name"))
			if r.FormValue("name") == "first" {
				w.WriteHeader(http.StatusInternalServerError)
			}
			write(w, fmt.Sprint("<p>", oldest))
		})
	expect(t, "the failure", call("name=first"), "fault: 500")
	expect(t, "the next", call("name=second"), `"second"`)
}

func TestFilesArePostedWithNoFormAndComeBackWithTheirName(t *testing.T) {
	got := site(t, `<SERVICE NAME="s" URL="/" METHOD="Post" INPUT="i" OUTPUT="o"/><INPUT NAME="i"><VARIABLE NAME="scan" TYPE="File[]"/></INPUT>
		<OUTPUT NAME="o">`+variable(`REF="doc" TYPE="File"`)+`</OUTPUT>`,
		func(w http.ResponseWriter, r *http.Request) {
			if err := r.ParseMultipartForm(1 << 20); err != nil {
				t.Error(err)
				return
			}
			w.Header().Set("Content-Disposition", `attachment; filename="../count.html"`)
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, len(r.MultipartForm.File["scan"]))
		})("scan=AA==&scan=AQ==")
	expect(t, "two files", got, `{"@filename":"count.html","@content-type":"text/html","#text":"Mg=="}`)
}

func TestALoginMayBeAWizard(t *testing.T) {
	call := site(t, `<SERVICE NAME="s" URL="/me" LOGIN="in" OUTPUT="o"/>
		<SERVICE NAME="in" URL="/in" OUTPUT="asksForPin"/><OUTPUT NAME="asksForPin"><CONDITION REF="form" SERVICE="pin"/></OUTPUT>
		<SERVICE NAME="pin" FORM="form" INPUT="i"/><INPUT NAME="i"><VARIABLE NAME="pin"/></INPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.Header().Set("Set-Cookie", "s="+r.FormValue("pin"))
			}
			write(w, "<form method=post><input name=pin></form><p>"+r.Header.Get("Cookie"))
		})
	expect(t, "one account", call("pin=1111"), `"s=1111"`)
	expect(t, "another", call("pin=2222"), `"s=2222"`)
}
