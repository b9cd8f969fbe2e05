// Package openapi describes a route's services in OpenAPI 3.1.
package openapi

import (
	"encoding/json"
	"slices"

	"github.com/weft/weft/service"
)

// Route is what is described.
type Route struct {
	Title, Server string
	Operations    []Operation
	// MediaType, unless empty, is that of every reply.
	MediaType string
}

// Operation is a service at a path.
type Operation struct {
	Name, Path string
	Signature  service.Signature
}

type (
	document struct {
		OpenAPI    string              `json:"openapi"`
		Info       info                `json:"info"`
		Servers    []server            `json:"servers"`
		Paths      map[string]pathItem `json:"paths"`
		Components components          `json:"components"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	server struct {
		URL string `json:"url"`
	}
	components struct {
		Schemas map[string]*schema `json:"schemas"`
	}
	pathItem struct {
		Get  *operation `json:"get,omitempty"`
		Post *operation `json:"post"`
	}
	operation struct {
		ID         string              `json:"operationId"`
		Summary    string              `json:"summary"`
		Parameters []parameter         `json:"parameters,omitempty"`
		Body       *body               `json:"requestBody,omitempty"`
		Responses  map[string]response `json:"responses"`
	}
	parameter struct {
		Name     string  `json:"name"`
		In       string  `json:"in"`
		Required bool    `json:"required"`
		Schema   *schema `json:"schema"`
	}
	body struct {
		Required bool    `json:"required"`
		Content  content `json:"content"`
	}
	response struct {
		Description string  `json:"description"`
		Content     content `json:"content"`
	}
	// content is by media type.
	content map[string]media
	media   struct {
		Schema *schema `json:"schema,omitempty"`
	}
)

// JSON returns the document.
func (r Route) JSON() ([]byte, error) {
	s := newSchemas()
	d := document{"3.1.0", info{r.Title, "1"}, []server{{r.Server}}, map[string]pathItem{}, components{s.named}}
	for _, op := range r.Operations {
		inputs := s.object(op.Signature.Inputs, true)
		post := &operation{ID: op.Name, Summary: op.Signature.Name, Responses: r.responses(s, op.Signature)}
		post.Body = &body{len(inputs.Required) > 0, content{"application/json": {inputs}}}
		if op.Signature.Generic {
			post.Body.Content["application/xml"] = media{}
		}
		item := pathItem{Post: post}
		// A secret in a URL would reach access logs.
		if !slices.ContainsFunc(op.Signature.Inputs, func(f service.Field) bool { return f.Secret || f.Type == service.Document || len(f.Fields) > 0 }) {
			item.Get = &operation{ID: op.Name + ".get", Summary: post.Summary, Responses: post.Responses}
			for _, input := range op.Signature.Inputs {
				item.Get.Parameters = append(item.Get.Parameters, parameter{input.Name, "query", !input.Optional, inputs.Properties[input.Name]})
			}
		}
		d.Paths[op.Path] = item
	}
	return json.MarshalIndent(d, "", "  ")
}

func (r Route) responses(s *schemas, signature service.Signature) map[string]response {
	replies := content{"application/json": {s.object(signature.Outputs, false)}, "application/xml": {}}
	if len(signature.Outputs) > 0 {
		replies["text/csv"], replies["application/x-ndjson"] = media{}, media{}
	}
	if r.MediaType != "" {
		replies = content{r.MediaType: replies[r.MediaType]}
	}
	return map[string]response{
		"200":     {"The reply, in the form that Accept asks for.", replies},
		"default": {"A fault.", content{"application/problem+json": {&schema{Ref: schemaPath + problemName}}, "application/xml": {}}},
	}
}
