package caddymodule

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// A route's param often confines a client, as to one tenant. If it misses its input, every call
// still succeeds and nothing shows it. This file looks for such misses when the services load.

func (h *Handler) paramNames() []string { return slices.Sorted(maps.Keys(h.Params)) }

func signaturesOf(snapshot *catalog.Snapshot, patterns []string) (signatures []service.Signature) {
	for _, name := range snapshot.Match(patterns...) {
		signatures = append(signatures, snapshot.Lookup(name).Signature())
	}
	return signatures
}

func hasInput(s service.Signature, name string) bool {
	return slices.ContainsFunc(s.Inputs, func(input service.Field) bool { return input.Name == name })
}

// checkSpelling returns an error if a param was probably meant for an input that no param fixes.
func (h *Handler) checkSpelling(param string, services []service.Signature) error {
	var open []string
	isDeclared := false
	for _, s := range services {
		isDeclared = isDeclared || hasInput(s, param)
		for _, input := range s.Inputs {
			if _, isFixed := h.Params[input.Name]; isFixed {
				continue
			}
			if strings.EqualFold(input.Name, param) {
				return fmt.Errorf("param %s does not fix the input %s of %s, whose letter case differs", param, input.Name, s.Name)
			}
			open = append(open, input.Name)
		}
	}
	if isDeclared {
		return nil
	}
	if hint := spelling.Hint(param, slices.Values(open)); hint != "" {
		return fmt.Errorf("param %s fixes no input of the route's services%s", param, hint)
	}
	return nil
}

// checkToolParams is for weft.mcp, whose services are about to go from one snapshot to the next. At the start, those are the same.
func (h *Handler) checkToolParams(current, next *catalog.Snapshot) error {
	views := signaturesOf(next, h.Views)
	for _, param := range h.paramNames() {
		if err := h.checkSpelling(param, views); err != nil {
			return err
		}
		for _, view := range views {
			earlier := current.Lookup(view.Name)
			if earlier != nil && hasInput(earlier.Signature(), param) && !hasInput(view, param) {
				return fmt.Errorf("%s would lose the input %s, by which a param confines it; if you mean that, run caddy reload --force", view.Name, param)
			}
		}
	}
	return nil
}

// warnOfMisspeltParams is for a route that binds services. It only warns, as such a config has always loaded.
func (h *Handler) warnOfMisspeltParams(snapshot *catalog.Snapshot, patterns []string, log *slog.Logger) {
	if len(h.Params) == 0 {
		return
	}
	services := signaturesOf(snapshot, patterns)
	for _, param := range h.paramNames() {
		if err := h.checkSpelling(param, services); err != nil {
			log.Warn(located(h.DeclaredAt, err).Error())
		}
	}
}

// warnOfOpenTools names the views of weft.mcp that a param does not confine.
func (h *Handler) warnOfOpenTools(snapshot *catalog.Snapshot, log *slog.Logger) {
	views := signaturesOf(snapshot, h.Views)
	for _, param := range h.paramNames() {
		var open []string
		for _, view := range views {
			if !hasInput(view, param) {
				open = append(open, view.Name)
			}
			for _, input := range view.Inputs {
				if hasPart(catalog.ListFields(input.Fields), param) {
					log.Warn("a param does not fix the part of that name inside an input", "param", param, "service", view.Name, "input", input.Name)
				}
			}
		}
		if len(open) > 0 {
			log.Warn("a param does not confine the views that do not declare its input", "param", param, "views", open)
		}
	}
}

func hasPart(parts []catalog.ListedField, name string) bool {
	return slices.ContainsFunc(parts, func(part catalog.ListedField) bool {
		return strings.EqualFold(strings.TrimPrefix(part.Name, "@"), name) || hasPart(part.Fields, name)
	})
}

// warnOfOpenViews is for a param that looks as if it confined a client's SQL. It only gives that a :name.
func (h *Handler) warnOfOpenViews(snapshot *catalog.Snapshot, log *slog.Logger) {
	if _, isFixed := h.Params["sql"]; isFixed {
		return
	}
	for _, view := range signaturesOf(snapshot, h.Views) {
		for _, input := range view.Inputs {
			if _, isParam := h.Params[input.Name]; isParam {
				log.Warn("a route's param does not fix the inputs of its views, so a client's SQL can give any value", "param", input.Name, "view", view.Name)
				return
			}
		}
	}
}
