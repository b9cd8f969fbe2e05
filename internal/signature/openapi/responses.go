package openapi

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/weft/weft/service"
)

// responses returns an operation's by status.
func (d describer) responses(signature service.Signature) map[string]response {
	reply := response{Description: "The reply, in the form that Accept asks for.", Content: d.replyContent(signature)}
	for _, name := range signature.ReplyHeaders {
		if reply.Headers == nil {
			reply.Headers = map[string]header{}
		}
		reply.Headers[name] = header{Schema: &schema{Type: typeNames{"string"}}}
	}
	failure := response{Description: "A fault."}
	if !d.HidesFaults {
		failure.Content = content{
			"application/problem+json": {Schema: &schema{Ref: componentsPath + problemName}},
			"application/xml":          {},
		}
	}

	all := map[string]response{"default": failure}
	isOfReply := func(status int) bool { return status < http.StatusBadRequest }
	if signature.ComputesStatus {
		all["2XX"] = reply
		all["3XX"] = reply
	} else if !slices.ContainsFunc(signature.Statuses, isOfReply) {
		all["200"] = reply
	}
	for _, status := range signature.Statuses {
		switch key := strconv.Itoa(status); {
		case status == http.StatusNoContent || status == http.StatusNotModified:
			all[key] = response{Description: "The reply, which has no body.", Headers: reply.Headers}
		case isOfReply(status):
			all[key] = reply
		default:
			all[key] = failure
		}
	}
	return all
}

func (d describer) replyContent(signature service.Signature) content {
	asJSON := d.reply(signature)
	if signature.KeepsJSON && len(signature.Outputs) == 0 {
		asJSON = &schema{} // it may be an array
	}
	replies := content{"application/json": {Schema: asJSON}, "application/xml": {}}
	// A reply can be rows only if its outputs are declared.
	if len(signature.Outputs) > 0 {
		replies["text/csv"] = media{}
		replies["application/x-ndjson"] = media{}
	}
	switch d.MediaType {
	case "":
		return replies
	case "*/*":
		return content{d.MediaType: {Schema: fileSchema}}
	}
	return content{d.MediaType: replies[d.MediaType]}
}
