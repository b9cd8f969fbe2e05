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
	sessions map[string]*session
}

type session struct {
	expires time.Time
	state   string // must come back in the search form
}

const (
	sessionLasts  = 2 * time.Minute
	ordersPerPage = 2
)

var (
	parts = []struct{ name, price, vendor string }{
		{"CD", "12.00", "Disques Café"}, {"DVD", "18.50", "Müller &amp; Söhne"}, {"Tape", "1,204.00", "Reel Deal"},
	}
	orders = map[string][][3]string{
		"Café Müller": {
			{"1001", "03/11/2025", "€1,250.00"}, {"1002", "17/11/2025", "€80.50"}, {"1007", "01/12/2025", ""},
			{"1011", "15/12/2025", "€9.99"}, {"1012", "16/12/2025", "€430.00"},
		},
		"Newcomer": {},
	}
)

// ExpireSessions signs everybody out, as time would.
func (s *Shop) ExpireSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

func (s *Shop) register(mux *http.ServeMux) {
	for pattern, page := range map[string]func(http.ResponseWriter, *http.Request) (title, content string){
		"GET shop.example/prices":  priceList,
		"GET shop.example/depots":  depotList,
		"GET shop.example/part":    partPage,
		"GET shop.example/login":   func(http.ResponseWriter, *http.Request) (string, string) { return signInForm("") },
		"POST shop.example/login":  s.signIn,
		"shop.example/orders":      s.orders,
		"GET mirror.example/p/{n}": mirrorPage,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if s.Down.Load() && r.Host == "shop.example" {
				http.Error(w, "Down for maintenance", http.StatusServiceUnavailable)
				return
			}
			title, content := page(w, r)
			if r.Host == "shop.example" {
				content = `<TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD>` + content + "</TABLE>"
			}
			w.Header().Set("Content-Type", "text/html")
			legacy, _ := charmap.Windows1252.NewEncoder().String(`<HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252">` +
				"<TITLE>" + title + "</TITLE><BODY BGCOLOR=white>" + content)
			_, _ = io.WriteString(w, legacy)
		})
	}
}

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
	return "Depots", "<TABLE BORDER=1><TR><TH>Town<TH>State<TH>Loading bays\n<TR><TD>Atlanta<TD>GA<TD>12\n<TR><TD>Denver<TD>CO<TD>4\n<TR><TD>Reno<TD>NV<TD>7</TABLE>"
}

func partPage(_ http.ResponseWriter, r *http.Request) (title, content string) {
	for _, p := range parts {
		if p.name == field(r, "name") {
			return p.name, fmt.Sprintf("<TABLE><TR><TD>Vendor<TD>%s<TR><TD>Price<TD>$%s</TABLE>", p.vendor, p.price)
		}
	}
	return "Error", "<P>We do not sell " + html.EscapeString(field(r, "name"))
}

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

func signInForm(complaint string) (title, content string) {
	return "Sign in", "<P CLASS=error>" + complaint + `<TABLE><FORM METHOD=post ACTION=login><INPUT TYPE=hidden NAME=realm VALUE=trade>
<TR><TD>User<TD><INPUT NAME=uid><TR><TD>Password<TD><INPUT TYPE=password NAME=pwd><TR><TD><INPUT TYPE=submit VALUE=Enter></FORM></TABLE>`
}

func (s *Shop) signIn(w http.ResponseWriter, r *http.Request) (title, content string) {
	if field(r, "realm") != "trade" || field(r, "uid") != "buyer" || field(r, "pwd") != "letmein" {
		return signInForm("Wrong user or password")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.sessions[id] = &session{time.Now().Add(sessionLasts), rand.Text()}
	s.Logins.Add(1)
	http.SetCookie(w, &http.Cookie{Name: "SID", Value: id})
	return "Welcome", "<P>Signed in"
}

func (s *Shop) sessionOf(r *http.Request) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cookie, err := r.Cookie("SID"); err == nil && s.sessions[cookie.Value] != nil && time.Now().Before(s.sessions[cookie.Value].expires) {
		return s.sessions[cookie.Value]
	}
	return nil
}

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
	found, known := orders[field(r, "cust")]
	if !known {
		return "Error", "<P>No customer is called " + html.EscapeString(field(r, "cust"))
	}
	from, _ := strconv.Atoi(field(r, "from"))
	from = min(max(from, 0), len(found))
	content = "<TABLE><TR><TH>Order<TH>Placed<TH>Total"
	for _, order := range found[from:min(from+ordersPerPage, len(found))] {
		content += fmt.Sprintf("\n<TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>%s</TABLE><TD>%s", order[0], order[1])
		if order[2] != "" {
			content += "<TD><FONT COLOR=navy>" + order[2]
		}
	}
	if content += "</TABLE>"; from+ordersPerPage < len(found) {
		r.Form.Set("from", strconv.Itoa(from+ordersPerPage))
		content += `<A HREF="orders?` + html.EscapeString(r.Form.Encode()) + `">Next &gt;&gt;</A>`
	}
	return "Orders", content
}
