package testenv

import (
	"crypto/rand"
	"fmt"
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/charmap"
)

// Shop is an application of the late nineties: windows-1252, tables for layout,
// tags left open, state in hidden fields, and errors sent with status 200.
// The user "buyer" has the password "letmein".
type Shop struct {
	// Down makes shop.example answer 503. The mirror stays up.
	Down atomic.Bool
	// Logins counts the sign-ins that succeeded.
	Logins atomic.Int64

	mu       sync.Mutex
	sessions map[string]*session // by the cookie SID
	returns  int                 // how many have been filed
}

type session struct {
	expires time.Time
	state   string // must come back in each form
	notice  string // waits for the next page that shows one
}

const (
	sessionLasts  = 2 * time.Minute
	ordersPerPage = 2
)

// part is something for sale. Its fields are HTML.
type part struct{ name, price, vendor string }

var parts = []part{
	{name: "CD", price: "12.00", vendor: "Disques Café"},
	{name: "DVD", price: "18.50", vendor: "Müller &amp; Söhne"},
	{name: "Tape", price: "1,204.00", vendor: "Reel Deal"},
}

// pastOrder is a row of the order search. One with no total lacks that cell.
type pastOrder struct{ number, placed, total string }

var ordersByCustomer = map[string][]pastOrder{
	"Café Müller": {
		{number: "1001", placed: "03/11/2025", total: "€1,250.00"},
		{number: "1002", placed: "17/11/2025", total: "€80.50"},
		{number: "1007", placed: "01/12/2025"},
		{number: "1011", placed: "15/12/2025", total: "€9.99"},
		{number: "1012", placed: "16/12/2025", total: "€430.00"},
	},
	"Newcomer": {},
}

// ExpireSessions signs everybody out, as time would.
func (s *Shop) ExpireSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

func (s *Shop) register(mux *http.ServeMux) {
	mux.Handle("GET shop.example/prices", s.serve(priceList))
	mux.Handle("GET shop.example/depots", s.serve(depotList))
	mux.Handle("GET shop.example/part", s.serve(partPage))
	mux.Handle("GET shop.example/login", s.serve(signInPage))
	mux.Handle("POST shop.example/login", s.serve(s.signIn))
	mux.Handle("shop.example/orders", s.serve(s.orders))
	mux.Handle("GET shop.example/returns", s.serve(s.returnForm))
	mux.Handle("POST shop.example/returns", s.serve(s.fileReturn))
	mux.Handle("GET mirror.example/p/{n}", s.serve(mirrorPage))
}

// page makes what is particular to one page. It may set a status or a cookie, but writes no body.
type page func(http.ResponseWriter, *http.Request) (title, content string)

const (
	// The charset is declared only here, and not in the HTTP header.
	pageStart = `<HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252">`
	// layoutStart opens the table that holds the shop's menu and, beside it, the content.
	layoutStart = `<TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD>`
)

// serve puts a page in the site's layout and charset.
func (s *Shop) serve(render page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		isMainSite := r.Host == "shop.example"
		if isMainSite && s.Down.Load() {
			http.Error(w, "Down for maintenance", http.StatusServiceUnavailable)
			return
		}
		title, content := render(w, r)
		if isMainSite {
			content = layoutStart + content + "</TABLE>"
		}
		document := pageStart + "<TITLE>" + title + "</TITLE><BODY BGCOLOR=white>" + content
		encoded, _ := charmap.Windows1252.NewEncoder().String(document)
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, encoded)
	}
}

// field returns a value of the form, which a browser sends in the page's charset.
func field(r *http.Request, name string) string {
	value, _ := charmap.Windows1252.NewDecoder().String(r.FormValue(name))
	return value
}

func priceList(http.ResponseWriter, *http.Request) (title, content string) {
	content = "<TABLE BORDER=1><TR><TH>Product<TH>Price<TH>Vendor"
	for _, p := range parts {
		content += fmt.Sprintf("\n<TR><TD><B>%s</B>&nbsp;<TD ALIGN=right>$%s<TD>%s", p.name, p.price, p.vendor)
	}
	return "Price list", content + "</TABLE>"
}

// depotList has no definition among the examples. The tutorial makes one.
func depotList(http.ResponseWriter, *http.Request) (title, content string) {
	return "Depots", "<TABLE BORDER=1><TR><TH>Town<TH>State<TH>Loading bays\n" +
		"<TR><TD>Atlanta<TD>GA<TD>12\n" +
		"<TR><TD>Denver<TD>CO<TD>4\n" +
		"<TR><TD>Reno<TD>NV<TD>7</TABLE>"
}

func partPage(_ http.ResponseWriter, r *http.Request) (title, content string) {
	for _, p := range parts {
		if p.name == field(r, "name") {
			return p.name, fmt.Sprintf("<TABLE><TR><TD>Vendor<TD>%s<TR><TD>Price<TD>$%s</TABLE>", p.vendor, p.price)
		}
	}
	return "Error", "<P>We do not sell " + html.EscapeString(field(r, "name"))
}

// mirrorPage has the same parts in other markup, and its prices have decimal commas.
func mirrorPage(w http.ResponseWriter, r *http.Request) (title, content string) {
	for _, p := range parts {
		if p.name == r.PathValue("n") {
			price := strings.NewReplacer(",", ".", ".", ",").Replace(p.price)
			return p.name, fmt.Sprintf(`<div class=offer><span class=cost>%s $</span><p>Sold by %s</div>`, price, p.vendor)
		}
	}
	w.WriteHeader(http.StatusNotFound)
	return "Not found", ""
}

func signInPage(http.ResponseWriter, *http.Request) (title, content string) {
	return signInForm("")
}

func signInForm(complaint string) (title, content string) {
	const form = "<TABLE><FORM METHOD=post ACTION=login><INPUT TYPE=hidden NAME=realm VALUE=trade>\n" +
		"<TR><TD>User<TD><INPUT NAME=uid>" +
		"<TR><TD>Password<TD><INPUT TYPE=password NAME=pwd>" +
		"<TR><TD><INPUT TYPE=submit VALUE=Enter></FORM></TABLE>"
	return "Sign in", "<P CLASS=error>" + complaint + form
}

func (s *Shop) signIn(w http.ResponseWriter, r *http.Request) (title, content string) {
	if field(r, "realm") != "trade" || field(r, "uid") != "buyer" || field(r, "pwd") != "letmein" {
		return signInForm("Wrong user or password")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.sessions[id] = &session{expires: time.Now().Add(sessionLasts), state: rand.Text()}
	s.Logins.Add(1)
	http.SetCookie(w, &http.Cookie{Name: "SID", Value: id})
	return "Welcome", "<P>Signed in"
}

// sessionOf returns nil unless the request is signed in.
func (s *Shop) sessionOf(r *http.Request) *session {
	cookie, err := r.Cookie("SID")
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.sessions[cookie.Value]
	if current == nil || !time.Now().Before(current.expires) {
		return nil
	}
	return current
}

// orders is the search form, and the pages of its results.
func (s *Shop) orders(_ http.ResponseWriter, r *http.Request) (title, content string) {
	current := s.sessionOf(r)
	switch {
	case current == nil:
		return signInForm("Your session has expired")
	case r.Method == http.MethodGet && r.URL.RawQuery == "":
		return "Order search", `<TABLE><FORM METHOD=post><TR><TD>Customer<TD><INPUT NAME=cust>
<INPUT TYPE=hidden NAME=state VALUE=` + current.state + `><TR><TD><INPUT TYPE=submit NAME=go VALUE=Search></FORM></TABLE>`
	case field(r, "state") != current.state:
		return "Error", "<P>The form is out of date"
	}
	found, known := ordersByCustomer[field(r, "cust")]
	if !known {
		return "Error", "<P>No customer is called " + html.EscapeString(field(r, "cust"))
	}
	return "Orders", orderTable(r, found)
}

// orderTable shows the page of orders that the request asks for, with a link to the next if there is one.
func orderTable(r *http.Request, found []pastOrder) string {
	from, _ := strconv.Atoi(field(r, "from"))
	from = min(max(from, 0), len(found))
	to := min(from+ordersPerPage, len(found))

	content := "<TABLE><TR><TH>Order<TH>Placed<TH>Total"
	for _, order := range found[from:to] {
		content += fmt.Sprintf("\n<TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>%s</TABLE><TD>%s", order.number, order.placed)
		if order.total != "" {
			content += "<TD><FONT COLOR=navy>" + order.total
		}
	}
	content += "</TABLE>"

	if to < len(found) {
		r.Form.Set("from", strconv.Itoa(to))
		content += `<A HREF="orders?` + html.EscapeString(r.Form.Encode()) + `">Next &gt;&gt;</A>`
	}
	return content
}
