package wsipl_test

import (
	"context"
	"fmt"
	"log"
	"net/url"

	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

func Example() {
	script, err := wsipl.Parse("total.wsipl", []byte(`
		<wsipl:script xmlns:wsipl="http://www.csis.hku.hk/~wsipl">
		  <wsipl:source name="Request"><wsipl:input name="n" type="int" repeated="true"/></wsipl:source>
		  <wsipl:task name="Add">
		    <wsipl:compose><total><wsipl:value-of select="sum(/data/namevaluepair)"/></total></wsipl:compose>
		  </wsipl:task>
		  <wsipl:response name="Add"/>
		</wsipl:script>`))
	if err != nil {
		log.Fatal(err)
	}
	total, err := script.Bind(service.Environment{})
	if err != nil {
		log.Fatal(err)
	}

	reply, err := total.Call(context.Background(), service.Request(url.Values{"n": {"40", "2"}}))
	fmt.Println(reply.Contents, err)
	fmt.Println(reply.Contents.Node().SelectElement("total").InnerText())

	_, err = total.Call(context.Background(), service.Request(url.Values{"n": {"many"}}))
	fmt.Println(err)
	// Output:
	// <total>42</total> <nil>
	// 42
	// total: the input n must be of type int
}
