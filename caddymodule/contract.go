package caddymodule

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/contract"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/xml/xmltree"
)

// provisionContract is Provision for a route that keeps one.
func (h *Handler) provisionContract(app *App, security codec.Security, log *slog.Logger) error {
	hasOwnInterface := len(h.Services)+len(h.Rest)+len(h.Views)+len(h.Accept) > 0 || h.Format+h.Namespace+h.Errors != "" || h.Unwrap || h.SafeGet
	if hasOwnInterface {
		return errors.New("a route with a contract names no services, and takes only validate, understand, wss and param")
	}
	snapshot := app.gateway.Catalog.Snapshot()
	served := snapshot.Contract(h.Contract)
	if served == nil {
		return snapshot.UnknownContract(h.Contract)
	}
	app.gateway.Catalog.RequireContract(h.Contract, h.DeclaredAt)
	for name := range h.Params {
		// No error, since a script that declares it may come later.
		if !served.HasInput(name) {
			log.Warn(fmt.Sprintf("%s: the param %s does nothing, since the contract %s has no such input", h.DeclaredAt, name, h.Contract))
		}
	}

	terms := contract.Terms{Name: h.Contract, Security: security}
	validation, err := validationOf(h.Validate)
	if err != nil {
		return err
	}
	if validation != nil {
		terms.Validates = *validation
	}
	if err := served.Unverifiable(terms.Validates); err != nil {
		return fmt.Errorf("validate cannot be used with %s: %w", h.Contract, err)
	}
	for _, written := range h.Understand {
		name, err := blockName(written)
		if err != nil {
			return err
		}
		terms.Understood = append(terms.Understood, name)
	}
	h.contract = &httpapi.ContractRoute{Gateway: app.gateway, Terms: terms}
	return nil
}

var namespaceAndName = regexp.MustCompile(`^\{([^{}]*)\}(.+)$`)

func blockName(written string) (xmltree.Name, error) {
	parts := namespaceAndName.FindStringSubmatch(written)
	if parts == nil || !xmltree.IsName(parts[2]) {
		return xmltree.Name{}, fmt.Errorf("understand takes {NAMESPACE}NAME, as in {urn:example}Tenant; not %s", written)
	}
	return xmltree.Name{Namespace: parts[1], Local: parts[2]}, nil
}
