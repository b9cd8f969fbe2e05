// Package openapi describes a route's services in OpenAPI 3.1.
//
// Each operation can be called by POST with a JSON body, and also by GET if its inputs
// fit in a query string. The schemas come from the signatures, and give the shapes that
// package jsonxml reads and writes. Start reading at [Route.JSON]; schema.go turns
// fields into JSON Schema.
package openapi

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/weft/weft/internal/request/fault"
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

// These mirror the objects of the OpenAPI specification, as far as they are used.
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

// JSON returns the OpenAPI document. It stops soon after ctx is done.
func (r Route) JSON(ctx context.Context) ([]byte, error) {
	s := newSchemas(ctx)
	paths := map[string]pathItem{}
	for _, op := range r.Operations {
		paths[op.Path] = r.pathItem(s, op)
		if ctx.Err() != nil {
			return nil, fault.Ended(ctx)
		}
	}
	d := document{
		OpenAPI:    "3.1.0",
		Info:       info{Title: r.Title, Version: "1"},
		Servers:    []server{{URL: r.Server}},
		Paths:      paths,
		Components: components{Schemas: s.named},
	}
	return json.MarshalIndent(d, "", "  ")
}

// pathItem describes the ways to call one operation.
func (r Route) pathItem(s *schemas, op Operation) pathItem {
	inputs := s.object(op.Signature.Inputs, true)
	responses := r.responses(s, op.Signature)

	accepted := content{"application/json": {Schema: inputs}}
	if op.Signature.Generic {
		accepted["application/xml"] = media{}
	}
	post := &operation{
		ID:        op.Name,
		Summary:   op.Signature.Name,
		Body:      &body{Required: len(inputs.Required) > 0, Content: accepted},
		Responses: responses,
	}
	if slices.ContainsFunc(op.Signature.Inputs, needsBody) {
		return pathItem{Post: post}
	}

	get := &operation{ID: op.Name + ".get", Summary: op.Signature.Name, Responses: responses}
	for _, input := range op.Signature.Inputs {
		get.Parameters = append(get.Parameters, parameter{
			Name:     input.Name,
			In:       "query",
			Required: !input.Optional,
			Schema:   inputs.Properties[input.Name],
		})
	}
	return pathItem{Get: get, Post: post}
}

// needsBody reports whether an input cannot go in a query string. A secret there
// would reach access logs.
func needsBody(input service.Field) bool {
	return input.Secret || input.Type == service.Document || len(input.Fields) > 0
}

func (r Route) responses(s *schemas, signature service.Signature) map[string]response {
	replies := content{
		"application/json": {Schema: s.object(signature.Outputs, false)},
		"application/xml":  {},
	}
	// A reply can be rows only if its outputs are declared.
	if len(signature.Outputs) > 0 {
		replies["text/csv"] = media{}
		replies["application/x-ndjson"] = media{}
	}
	if r.MediaType != "" {
		replies = content{r.MediaType: replies[r.MediaType]}
	}
	faults := content{
		"application/problem+json": {Schema: &schema{Ref: schemaPath + problemName}},
		"application/xml":          {},
	}
	return map[string]response{
		"200":     {Description: "The reply, in the form that Accept asks for.", Content: replies},
		"default": {Description: "A fault.", Content: faults},
	}
}
