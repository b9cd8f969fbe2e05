package testenv

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// returnForm also shows the notice that the session has kept, as sites do after a redirect.
func (s *Shop) returnForm(_ http.ResponseWriter, r *http.Request) (title, content string) {
	current := s.sessionOf(r)
	if current == nil {
		return signInForm("Your session has expired")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if current.notice != "" {
		content = "<P CLASS=notice>" + current.notice
		current.notice = ""
	}
	return "Returns", content + `<FORM ID=return METHOD=post ENCTYPE=multipart/form-data>
<INPUT TYPE=hidden NAME=state VALUE=` + current.state + `>Order <INPUT NAME=ord> Received on <INPUT NAME=rcv>
<SELECT NAME=why><OPTION VALUE=0>Choose<OPTION VALUE=1>Damaged<OPTION VALUE=2>Wrong part</SELECT>
<INPUT TYPE=checkbox NAME=repl CHECKED> Send another <INPUT TYPE=file NAME=img><INPUT TYPE=submit VALUE=File></FORM>`
}

func (s *Shop) fileReturn(w http.ResponseWriter, r *http.Request) (title, content string) {
	current := s.sessionOf(r)
	if current == nil {
		return signInForm("Your session has expired")
	}
	if field(r, "state") != current.state {
		return "Error", "<P>The form is out of date"
	}
	if complaints := checkReturn(r); complaints != "" {
		return "Returns", "<UL CLASS=errors>" + complaints + "</UL>"
	}

	remedy := "refund"
	if field(r, "repl") != "" {
		remedy = "replacement"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.returns++
	current.notice = fmt.Sprintf("Return %d is filed for a <B>%s</B>", 500+s.returns, remedy)
	if _, photo, err := r.FormFile("img"); err == nil {
		current.notice += fmt.Sprintf(", with a photo of %d bytes", photo.Size)
	}
	w.Header().Set("Refresh", "1; url=returns")
	return "Returns", "<P>One moment, please"
}

// checkReturn returns an LI for each mistake.
func checkReturn(r *http.Request) (complaints string) {
	isMeant := func(order pastOrder) bool { return order.number == field(r, "ord") }
	if !slices.ContainsFunc(ordersByCustomer["Café Müller"], isMeant) {
		complaints += "<LI>There is no such order"
	}
	if _, err := time.Parse("02/01/2006", field(r, "rcv")); err != nil {
		complaints += "<LI>Write the date as dd/mm/yyyy"
	}
	if why := field(r, "why"); why != "1" && why != "2" {
		complaints += "<LI>Choose a reason"
	}
	return complaints
}
