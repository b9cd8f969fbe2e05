package widl_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
)

const readsP = `<OUTPUT NAME="o"><VARIABLE NAME="v" REF="p"/></OUTPUT>`

func TestInputs(t *testing.T) {
	call := site(t, `<service name="s" url="/t/%region%?a=%20" input="i" output="o" authuser="u" authpass="p" charset="latin1"/>
		<binding name="i" type="INPUT"><variable name="number" formname="n" options="1, é"/><variable name="region" usage="internal"/>
		<variable name="mode" value="x"/><variable name="X-Key" usage="Header" nullok="true"/></binding>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			write(w, "<p>"+html.EscapeString(r.RequestURI+" "+r.Header.Get("X-Key")+" "+r.Header.Get("Authorization")))
		})
	for query, want := range map[string]string{
		"number=é&region=a/b&mode=mine&X-Key=k": `"/t/a%2Fb?a=%20&n=%E9&mode=x k Basic dTpw"`,
		"number=2&region=a":                     "fault: the input number must be one of 1, é",
		"number=1&region=..":                    "fault: segment",
		"number=1&region=a&X-Key=%0A":           "fault: line break",
	} {
		expect(t, query, call(query), want)
	}
}

func TestMultipartForm(t *testing.T) {
	got := site(t, `<SERVICE NAME="s" URL="/" FORM="doc.form[0]" INPUT="i" OUTPUT="o"/><INPUT NAME="i"><VARIABLE NAME="q"/></INPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			if r.ParseMultipartForm(1<<20) != nil {
				write(w, `<form method=post enctype=multipart/form-data><input type=hidden name=h value=1><input name=q></form>`)
				return
			}
			write(w, fmt.Sprint("<p>", r.MultipartForm.Value))
		})("q=x")
	expect(t, "multipart", got, `"map[h:[1] q:[x]]"`)
}

func TestFormsAreSubmittedAsABrowserWould(t *testing.T) {
	for form, want := range map[string]string{
		`<form method=post action=go><input type=hidden name=h value=1><input name=empty><input name=q value=old><input name=off disabled>
			<input type=checkbox name=c checked><input type=checkbox name=no><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>
			<select name=s><option disabled>x<option> a  b </select><select name=m multiple><option selected>1<option>2<option selected>3</select>
			<textarea name=t>a` + "\n" + `b</textarea><input type=reset name=z><button name=b value=1>B</button><input type=submit name=second></form>`: `POST /go h=1&empty=&q=%E9%26%2326481%3B&c=on&r=2&s=a+b&m=1&m=3&t=a%0D%0Ab&b=1`,
		`<table><form action="/go?dropped=1"><tr><td><input name=mine></form><form><tr><td><input name=theirs></form></table>`:                            `GET /go?mine=&q=%E9%26%2326481%3B`,
		`<form id=f accept-charset=utf-8 action=go><input type=image name=i></form><input form=f name=late>`:                                              `GET /go?i.x=0&i.y=0&late=&q=%C3%A9%E6%9D%B1`,
		`<form action=go accept-charset=utf-8><input type=submit name=a><input type=submit name=q formmethod=post></form>`:                                `POST /go q=%C3%A9%E6%9D%B1`,
		`<form accept-charset=utf-8><button name=q value=x formaction=no></button><button name=q value="&eacute;&#26481;" formaction=go></button></form>`: `GET /go?q=%C3%A9%E6%9D%B1`,
		`<form action="http://other.invalid/"></form>`: "fault: allow",
		`<p>no form`: "fault: the page has no FORM",
	} {
		got := site(t, `<SERVICE NAME="s" URL="/" FORM="doc.form[0]" INPUT="i" OUTPUT="o"/><INPUT NAME="i"><VARIABLE NAME="q" ADD="true"/></INPUT>`+readsP,
			func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.URL.Path == "/go" {
					write(w, "<p>"+html.EscapeString(r.Method+" "+r.RequestURI+" "+string(body)))
					return
				}
				w.Header().Set("Content-Type", "text/html; charset=windows-1252")
				fmt.Fprint(w, form)
			})("q=é東")
		if want[0] != 'f' {
			want = `"` + want + `"`
		}
		expect(t, form, got, want)
	}
}

func TestConditions(t *testing.T) {
	var busy atomic.Int64
	call := site(t, `<SERVICE NAME="s" URL="/" INPUT="i" OUTPUT="o"/><INPUT NAME="i"><VARIABLE NAME="page"/></INPUT>
		<OUTPUT NAME="o" REBIND="older">
		  <CONDITION TYPE="Retry" REF="h1" MATCH="Busy" WAIT="0.001" RETRIES="2" REASONTEXT="still busy"/>
		  <CONDITION TYPE="Failure" REF="h1" MATCH="None" REBIND="none"/>
		  <CONDITION TYPE="Failure" REF="h1" MATCH="/^err/i" REASONREF="p"/>
		  <CONDITION TYPE="Success" REF="h1"/>
		  <VARIABLE NAME="v" REF="p"/></OUTPUT>
		<OUTPUT NAME="none"><VARIABLE NAME="v" VALUE="nothing"/></OUTPUT><OUTPUT NAME="older"><VARIABLE NAME="v" REF="b"/></OUTPUT>`,
		func(w http.ResponseWriter, r *http.Request) {
			if busy.Add(-1) >= 0 {
				write(w, "<h1>Busy")
			} else {
				write(w, r.FormValue("page"))
			}
		})
	for _, c := range []struct {
		busy       int64
		page, want string
	}{
		{2, "<h1>Hi</h1><p>ok", `"ok"`}, {3, "<h1>Hi</h1><p>ok", "fault: after 2 retries: still busy"},
		{0, "<h1>None</h1>", `"nothing"`}, {0, "<h1>Hi</h1><b>old", `"old"`},
		{0, "<h1>Error</h1><p>why", "fault: why"}, {0, "<p>ok", "fault: does not meet the Success condition on h1"},
	} {
		busy.Store(c.busy)
		expect(t, c.page, call("page="+c.page), c.want)
	}
}

func TestOnlySafeServicesUseTheirRetries(t *testing.T) {
	for method, want := range map[string]int64{"Get": 2, "Post": 1} {
		var calls atomic.Int64
		got := site(t, `<SERVICE NAME="s" URL="/" RETRIES="1" METHOD="`+method+`"/>`, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		})("")
		expect(t, method, got, "fault: 503")
		if calls.Load() != want {
			t.Errorf("%s: %d calls", method, calls.Load())
		}
	}
}

func TestChainsCarryValuesAndCookiesForOneCall(t *testing.T) {
	call := site(t, `<SERVICE NAME="find" URL="/find" INPUT="who" OUTPUT="found"/><INPUT NAME="who"><VARIABLE NAME="user"/></INPUT>
		<OUTPUT NAME="found"><CONDITION REF="b" SERVICE="show"/><VARIABLE NAME="id" REF="b"/></OUTPUT>
		<SERVICE NAME="show" URL="/show" INPUT="which" OUTPUT="o"/><INPUT NAME="which"><VARIABLE NAME="id"/><VARIABLE NAME="user"/></INPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: r.FormValue("user"), Value: "1"})
			write(w, "<b>7</b><p>"+html.EscapeString(r.URL.RawQuery+" "+r.Header.Get("Cookie")))
		})
	expect(t, "first", call("user=a"), `"id=7&user=a a=1"`)
	expect(t, "second", call("user=b"), `"id=7&user=b b=1"`)

	endless := site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o"><CONDITION REF="p" SERVICE="s"/></OUTPUT>`,
		func(w http.ResponseWriter, _ *http.Request) { write(w, "<p>") })
	expect(t, "a loop", endless(""), "fault: did not end within 16 steps")
}

func TestCookiesStayOnTheirOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { write(w, "<p>["+r.Header.Get("Cookie")+"]") }))
	defer other.Close()
	call := site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><SERVICE NAME="permits" URL="`+other.URL+`"/>`+readsP, func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "1"})
		http.Redirect(w, r, other.URL, http.StatusFound)
	})
	expect(t, "a redirect", call(""), `"[]"`)
}

func TestLoginsAreKeptForEachAccount(t *testing.T) {
	var logins atomic.Int64
	call := site(t, `<SERVICE NAME="me" URL="/me" LOGIN="in" OUTPUT="o"/><SERVICE NAME="in" URL="/in" METHOD="Post" INPUT="who" OUTPUT="hello"/>
		<INPUT NAME="who"><VARIABLE NAME="user"/></INPUT><OUTPUT NAME="hello"><CONDITION TYPE="Failure" REF="b" REASONREF="b"/></OUTPUT>`+readsP,
		func(w http.ResponseWriter, r *http.Request) {
			user := r.FormValue("user")
			cookie := r.Header.Get("Cookie")
			switch {
			case user == "stranger":
				write(w, "<b>who is stranger?")
			case r.URL.Path == "/in":
				logins.Add(1)
				http.SetCookie(w, &http.Cookie{Name: "s", Value: user})
			case cookie == "s=banned":
				w.WriteHeader(http.StatusUnauthorized)
			default:
				http.SetCookie(w, &http.Cookie{Name: "search", Value: "private"})
				write(w, "<p>"+cookie)
			}
		})
	for _, user := range []string{"a", "b", "a", "b"} {
		expect(t, user, call("user="+user), `"s=`+user+`"`)
	}
	expect(t, "refused", call("user=stranger"), "fault: the login failed: who is [redacted]?")
	expect(t, "never accepted", call("user=banned"), "fault: the site asks for a login")
	if logins.Load() != 4 {
		t.Errorf("%d logins, want one each for a and b, and two for banned", logins.Load())
	}
}

func TestPages(t *testing.T) {
	for last, want := range map[string]string{
		"":                               `{"first":1,"v":[1,2]}`,
		"<a href='#'>Next":               `{"first":1,"v":[1,2]}`,
		"<a href='/'>Next":               `{"first":1,"v":[1,2]}`,
		"<a href='?p=2'>Next":            `{"first":1,"v":[1,2,3]}s.s`,
		"<a href='//other.invalid'>Next": "fault: allow",
		"<a href='ftp://files/2'>Next":   "fault: not an http or https address",
	} {
		got := site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o" NEXT="a['Next']" MAXPAGES="3">
			<VARIABLE NAME="first" REF="li" TYPE="Integer"/><VARIABLE NAME="v" REF="ul.li[]" TYPE="Integer[]"/></OUTPUT>`,
			func(w http.ResponseWriter, r *http.Request) {
				n, _ := strconv.Atoi(r.FormValue("p"))
				link := fmt.Sprintf("<a href='?p=%d'>Next", n+1)
				if n == 1 {
					link = last
				}
				write(w, fmt.Sprintf("<ul><li>%d</ul>%s", n+1, link))
			})("")
		expect(t, last, got, want)
	}
}

func TestPagesKeptInASessionThatExpires(t *testing.T) {
	var logins, page atomic.Int64
	got := site(t, `<SERVICE NAME="s" URL="/search" LOGIN="in" OUTPUT="o"/><SERVICE NAME="in" URL="/in"/>
		<OUTPUT NAME="o" NEXT="a.href"><VARIABLE NAME="title" REF="h1"/><VARIABLE NAME="v" REF="ul.li[]" TYPE="Integer[]"/></OUTPUT>`,
		func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/in":
				logins.Add(1)
				page.Store(100)
			case r.URL.Path == "/search":
				page.Store(1)
				write(w, "<h1>Found</h1><ul><li>1</ul><a href=next>")
			case logins.Load() == 1:
				w.WriteHeader(http.StatusUnauthorized)
			default:
				write(w, fmt.Sprintf("<ul><li>%d</ul><a href=next>", min(page.Add(1), 3)))
			}
		})("")
	expect(t, "pages", got, `{"title":"Found","v":[1,2,3]}`)
}
