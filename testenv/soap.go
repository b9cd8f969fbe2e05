package testenv

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
)

// soapElement is the first element of a Body, or an element inside that.
type soapElement struct {
	XMLName  xml.Name
	Text     string        `xml:",chardata"`
	Children []soapElement `xml:",any"`
}

// param returns the text of the first child of that name, in any namespace, or "".
func (e soapElement) param(name string) string {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child.Text
		}
	}
	return ""
}

// operation returns what goes in the reply's Body. An error becomes a fault.
type operation func(request soapElement) (string, error)

// envelope is a format that takes the contents of the Body.
const envelope = `<?xml version="1.0"?>` +
	`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>%s</s:Body></s:Envelope>`

// serveSOAP answers a SOAP 1.1 request.
func serveSOAP(w http.ResponseWriter, r *http.Request, answer operation) {
	body, err := answer.call(r.Body)
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	if err != nil {
		writeFault(w, err)
		return
	}
	fmt.Fprintf(w, envelope, body)
}

// call runs the operation on the envelope that it reads.
func (answer operation) call(message io.Reader) (string, error) {
	var request struct {
		Body struct {
			Element soapElement `xml:",any"`
		} `xml:"http://schemas.xmlsoap.org/soap/envelope/ Body"`
	}
	if err := xml.NewDecoder(message).Decode(&request); err != nil {
		return "", err
	}
	return answer(request.Body.Element)
}

// codedError is one whose fault has a code of its own.
type codedError struct{ code, text string }

func (e codedError) Error() string { return e.text }

// writeFault blames the client for an error.
func writeFault(w http.ResponseWriter, err error) {
	coded, _ := errors.AsType[codedError](err)
	code := cmp.Or(coded.code, "Client")
	reason := html.EscapeString(err.Error())
	w.WriteHeader(http.StatusInternalServerError)
	fmt.Fprintf(w, envelope, "<s:Fault><faultcode>s:"+code+"</faultcode><faultstring>"+reason+"</faultstring></s:Fault>")
}

// rpcReply wraps outputs in an element that is named after the request.
func rpcReply(request soapElement, outputs string) string {
	name := request.XMLName
	return fmt.Sprintf(`<m:%[1]sResponse xmlns:m="%[2]s">%[3]s</m:%[1]sResponse>`, name.Local, name.Space, outputs)
}
