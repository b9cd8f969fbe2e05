// Package openapi describes a route's services in OpenAPI 3.1.
//
// An operation has the method that its route gives it. Otherwise it can be called by POST with a
// JSON body, and also by GET if it is safe and its inputs fit in a query string. The schemas come
// from the signatures, and give the shapes that package jsonxml reads and writes. Start reading
// at [Route.JSON]; schema.go turns fields into JSON Schema, and responses.go lists the statuses.
// standalone.go gives the same schemas without a document around them, for MCP.
package openapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// Route is what is described.
type Route struct {
	Title, Server string
	Operations    []Operation
	// MediaType, unless empty, is that of every reply.
	MediaType string
	// Unwrap is as in [jsonxml.Style].
	Unwrap bool
	// HidesFaults means that the server writes the body of a fault, in a form that is not known here.
	HidesFaults bool
}

// Operation is a service at a path.
type Operation struct {
	Name, Path string
	Signature  service.Signature
	// Method is empty unless the route binds the service to one.
	Method     string
	PathInputs []PathInput
}

// PathInput is an input that a parameter of the path gives.
type PathInput struct{ Parameter, Input string }

// describer makes one document.
type describer struct {
	Route
	*schemas
	paths map[string]pathItem
	ids   map[string]int // how often each has been asked for
}

// JSON returns the OpenAPI document. It stops soon after ctx is done.
func (r Route) JSON(ctx context.Context) ([]byte, error) {
	d := describer{Route: r, schemas: newSchemas(ctx, componentsPath), paths: map[string]pathItem{}, ids: map[string]int{}}
	d.unwraps = r.Unwrap
	d.named[problemName] = problemSchema()
	for _, op := range r.Operations {
		d.addAll(op)
		if ctx.Err() != nil {
			return nil, fault.Ended(ctx)
		}
	}
	return json.MarshalIndent(document{
		OpenAPI:    "3.1.0",
		Info:       info{Title: r.Title, Version: "1"},
		Servers:    []server{{URL: r.Server}},
		Paths:      d.paths,
		Components: components{Schemas: d.named},
	}, "", "  ")
}

// addAll describes each way to call one operation.
func (d describer) addAll(op Operation) {
	if op.Method != "" {
		d.add(op, op.Method, op.Name)
		return
	}
	d.add(op, http.MethodPost, op.Name)
	if op.Signature.Safe && !slices.ContainsFunc(op.Signature.Inputs, needsBody) {
		d.add(op, http.MethodGet, op.Name+".get")
	}
}

// needsBody reports whether an input cannot go in a query string. A secret there
// would reach access logs.
func needsBody(input service.Field) bool {
	return input.Secret || input.Type == service.Document || input.Type == service.Binary
}

func (d describer) add(op Operation, method, id string) {
	// One service may be bound several times.
	d.ids[id]++
	if d.ids[id] > 1 {
		id += "." + strconv.Itoa(d.ids[id])
	}
	described := &operation{ID: id, Summary: op.Signature.Name, Description: op.Signature.Description}

	others := op.Signature.Inputs
	for _, in := range op.PathInputs {
		field := cmp.Or(jsonxml.FieldNamed(others, in.Input), &service.Field{Type: service.String})
		inPath := parameter{Name: in.Parameter, In: "path", Description: field.Description, Required: true, Schema: d.text(*field)}
		described.Parameters = append(described.Parameters, inPath)
		others = slices.DeleteFunc(slices.Clone(others), func(f service.Field) bool { return f.Name == in.Input })
	}
	if method == http.MethodGet || method == http.MethodDelete {
		described.Parameters = append(described.Parameters, d.query(others)...)
	} else {
		described.Body = d.body(others, op.Signature.Generic)
	}
	described.Responses = d.responses(op.Signature)

	if d.paths[op.Path] == nil {
		d.paths[op.Path] = pathItem{}
	}
	d.paths[op.Path][strings.ToLower(method)] = described
}

func (d describer) query(inputs []service.Field) (parameters []parameter) {
	for _, input := range inputs {
		p := parameter{Name: input.Name, In: "query", Description: input.Description, Required: !input.Optional, Schema: listOf(input, d.text(input))}
		if len(input.Fields) > 0 {
			p.Description = strings.TrimSpace(p.Description + " JSON or XML, as text.")
		}
		parameters = append(parameters, p)
	}
	return parameters
}

func (d describer) body(inputs []service.Field, isGeneric bool) *body {
	b := &body{
		Required: slices.ContainsFunc(inputs, func(f service.Field) bool { return !f.Optional }),
		Content:  content{"application/json": {Schema: d.record(inputs, true)}},
	}
	if d.Unwrap && jsonxml.SoleDocument(inputs) != nil {
		b.Content["application/json"] = media{Schema: &schema{Type: typeNames{"object", "array"}}}
	}
	if isGeneric {
		b.Content["application/xml"] = media{}
	}
	if slices.ContainsFunc(inputs, func(f service.Field) bool { return types.HoldsBytes(&f) }) {
		b.Content["multipart/form-data"] = media{Schema: d.form(inputs)}
	}
	return b
}
