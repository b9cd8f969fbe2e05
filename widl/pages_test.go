package widl_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
)

func paged(t *testing.T, attributes string, handler http.HandlerFunc) string {
	t.Helper()
	return site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o" `+attributes+`>`+variable(`REF="ul.li[]" TYPE="Integer[]"`)+`</OUTPUT>`, handler)("")
}

func TestNextDoesWhatAClickWould(t *testing.T) {
	const (
		both       = "[1,2]"
		onlyFirst  = "[1]"
		notKnowing = `{"v":[1]}s.s`
	)
	for _, c := range []struct{ next, control, want string }{
		{"css:.n", `<a class=n href="javascript:__doPostBack(&#39;grid&#39;,&#39;Page%242&#39;)">`, both},
		{"css:.n", `<a class=n href=# onclick="__doPostBack('grid', 'Page$2'); return false">`, both},
		{"css:.n", `<a class=n href='javascript:WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("grid", "Page$2", true))'>`, both},
		{"xpath://a/@href", `<a href="javascript:__doPostBack('grid','Page$2')">`, both},
		{"css:.n", "<input class=n type=submit name=p value=2>", both},
		{"css:.n", "<button name=p value=2><i class=n></i></button>", both},
		{"css:.n", "<a href=?p=2><img class=n></a>", both},
		{"css:.n", "<b class=n><a href=?p=2>on</a></b>", both},
		{"css:.n", "<input class=n type=submit name=p value=2 disabled>", onlyFirst},
		{"css:.n", "<span class=n>Next</span>", onlyFirst},
		{"css:.n", `<a class=n href=# onclick="return false;">`, onlyFirst},
		{"css:.n", `<b class=disabled><a class=n href="javascript:;"></a></b>`, onlyFirst},
		{"a.href", "<a href=# onclick=go(2)>", notKnowing},
		{"a.href", "<a onclick=go(2)>", notKnowing},
		{"a", `<a href=/ onclick="go(2); return false">`, notKnowing},
		{"a", "<b onclick=go(2)><a href=#>", notKnowing},
		{"a", `<b class="pager prev-disabled"><a href=# onclick=go(2)>`, notKnowing},
		{"a", "<a href=?p=2 aria-disabled=true>", onlyFirst},
		{"span", "<span>more.html?p=2</span>", both},
		{"xpath://a/@href", "<a href=# data-page=2>", notKnowing},
		{"a", "<a href=javascript:go(2)>", notKnowing},
		{"button", "<button type=button>", notKnowing},
	} {
		got := paged(t, `NEXT="`+c.next+`"`, func(w http.ResponseWriter, r *http.Request) {
			isPostBack := r.FormValue("__EVENTTARGET")+r.FormValue("__EVENTARGUMENT")+r.FormValue("__VIEWSTATE") == "gridPage$2state"
			if r.FormValue("find") == "" && (isPostBack || r.FormValue("p") == "2") {
				write(w, "<ul><li>2</ul>")
				return
			}
			write(w, "<form></form><form method=post><input type=hidden name=__VIEWSTATE value=state><input type=submit name=find><ul><li>1</ul>"+c.control)
		})
		expect(t, c.control, got, c.want)
	}
}

func TestNumberedPages(t *testing.T) {
	const (
		first = "<b>1.003 rows, or 3</b><ul><li>1<li>2</ul>"
		short = "<ul><li>3</ul>"
		full  = "<ul><li>3<li>4</ul>"
		none  = "<p>No rows"
	)
	for _, c := range []struct {
		attributes string
		pages      []string // the last is for all later numbers, and a number is a status
		want       string
	}{
		{"", []string{first, short, "<ul></ul>"}, "[1,2,3]"},
		{"", []string{first, short}, "[1,2,3]"},
		{"", []string{first, short, first}, "[1,2,3]"},
		{"", []string{first, short, "404"}, "[1,2,3]"},
		{"", []string{first, short, none}, "[1,2,3]"},
		{"", []string{first, full, none}, `{"v":[1,2,3,4]}s.s`},
		{`EMPTY="p['No rows']"`, []string{first, full, none}, "[1,2,3,4]"},
		{`EMPTY="p['No rows']"`, []string{first, short, "<p>Error"}, "fault: page 3: the page has no v"},
		{`EMPTY="p['No rows']" TOTAL="b"`, []string{none}, "[]"},
		{"", []string{first, "500"}, "fault: page 2: the backend answered 500"},
		{`MAXPAGES="2"`, []string{first, short}, "[1,2,3]"},
		{`MAXPAGES="1"`, []string{first, short}, `{"v":[1,2]}s.s`},
		{`TOTAL="b" TOTALMASK="or (\d+)"`, []string{first, short}, "[1,2,3]"},
		{`TOTAL="b" TOTALMASK="or (\d+)"`, []string{first, full}, "fault: the site counts 3 rows, but 4 were read"},
		{`TOTAL="b" TOTALMASK="([\d.]+) rows"`, []string{first, short}, "fault: the site counts 1003 rows"},
		{`TOTAL="b"`, []string{first}, "fault: TOTAL should be a count"},
		{`TOTAL="i"`, []string{first}, "fault: the page has no TOTAL"},
	} {
		got := paged(t, `PAGE="at" FROM="0" STEP="2" `+c.attributes, func(w http.ResponseWriter, r *http.Request) {
			at, err := strconv.Atoi(r.FormValue("at"))
			if err != nil || at%2 != 0 || len(r.Form["at"]) != 1 {
				t.Errorf("asked for %s", r.URL)
			}
			page := c.pages[min(at/2, len(c.pages)-1)]
			if status, err := strconv.Atoi(page); err == nil {
				w.WriteHeader(status)
			}
			write(w, page)
		})
		expect(t, fmt.Sprint(c.attributes, c.pages), got, c.want)
	}
}

func TestNumberedPagesOfASearchThatWasPosted(t *testing.T) {
	var searches atomic.Int64
	got := site(t, `<SERVICE NAME="s" URL="/" METHOD="Post" OUTPUT="o"/><OUTPUT NAME="o" PAGE="p">`+variable(`REF="ul.li[]" TYPE="Integer[]"`)+`</OUTPUT>`,
		func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Redirect(w, r, fmt.Sprint("/?search=", searches.Add(1)), http.StatusSeeOther)
				return
			}
			number, _ := strconv.Atoi(r.FormValue("p"))
			write(w, fmt.Sprintf("<ul><li>%s%d</ul>", r.FormValue("search"), min(max(number, 1), 2)))
		})("")
	expect(t, "pages", got, "[11,12]")
}
