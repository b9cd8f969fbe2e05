package widl_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<TABLE><TR><TH>Symbol<TH>Last<TR><TD>%s<TD>$1,041.50</TABLE>", r.FormValue("s"))
	}))
	defer site.Close()

	definition, err := widl.Parse("stocks.widl", []byte(`
		<WIDL NAME="stocks" MODE="browser" BASEURL="`+site.URL+`">
		  <SERVICE NAME="quote" URL="/q" METHOD="Post" INPUT="in" OUTPUT="out"/>
		  <INPUT NAME="in"><VARIABLE NAME="symbol" FORMNAME="s"/></INPUT>
		  <OUTPUT NAME="out">
		    <VARIABLE NAME="symbol" REFERENCE="doc.table[0].tr[1].td[0].value"/>
		    <VARIABLE NAME="price" TYPE="Decimal" REFERENCE="doc.table[0].tr[1].column['Last']"/>
		  </OUTPUT>
		</WIDL>`))
	if err != nil {
		log.Panic(err)
	}
	quote := definition.Bind(service.Environment{})[0]

	reply, err := quote.Call(context.Background(), service.Request(url.Values{"symbol": {"WEFT"}}))
	fmt.Println(quote.Signature().Name, reply.Contents, err)
	// Output: stocks.quote <symbol>WEFT</symbol><price>1041.50</price> <nil>
}
