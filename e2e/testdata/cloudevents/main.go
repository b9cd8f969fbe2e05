// Command cloudevents posts an order and its payment to a URL, with the CloudEvents SDK's defaults.
// It is a module of its own, so that Weft does not depend on the SDK.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2"
)

func main() {
	client, err := cloudevents.NewClientHTTP(cloudevents.WithTarget(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	send := func(kind, contentType string, data any) {
		e := cloudevents.NewEvent()
		e.SetSource("https://till.test/a?b=c")
		e.SetType(kind)
		e.SetTime(time.Now())
		e.SetExtension("weftspace", "s")
		if data != nil {
			if err := e.SetData(contentType, data); err != nil {
				log.Fatal(err)
			}
		}
		fmt.Println(kind, cloudevents.IsACK(client.Send(context.Background(), e)))
	}
	send("Q.order", cloudevents.ApplicationJSON, map[string]string{"id": "Zoë"})
	send("Q.pay", cloudevents.ApplicationJSON, map[string]string{"id": "Zoë"})
	send("x.bare", "", nil)
	send("x.text", cloudevents.TextPlain, "hello")
}
