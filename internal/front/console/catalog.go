package console

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source/outline"
)

type (
	// stateReply is small, since each open page asks for it every few seconds.
	stateReply struct {
		// Version changes with the catalogReply, and is the same on gateways that have the same files.
		Version string `json:"version"`
		// RefusedEdit is nil unless the services are those of an earlier edit.
		RefusedEdit *catalog.Refusal `json:"refusedEdit"`
	}
	catalogReply struct {
		Services []shownService `json:"services"`
		HasRules bool           `json:"hasRules"`
		Rules    []string       `json:"rules"`
	}
	shownService struct {
		catalog.Listed
		Generic bool           `json:"generic"`
		Graph   *outline.Graph `json:"graph"`
		// View is nil unless SQL can read it.
		View *view `json:"view"`
	}
	view struct {
		Inputs  []catalog.ListedField `json:"inputs"`
		Outputs []catalog.ListedField `json:"outputs"`
	}
)

// version is that of one snapshot's catalogReply.
type version struct {
	of     *catalog.Snapshot
	digest string
}

func (c *Console) state() stateReply {
	snapshot := c.gateway.Catalog.Snapshot()
	latest := c.latest.Load()
	if latest == nil || latest.of != snapshot {
		digest := sha256.New()
		_ = json.NewEncoder(digest).Encode(c.describe(snapshot)) // its types cannot fail
		latest = &version{of: snapshot, digest: hex.EncodeToString(digest.Sum(nil))}
		c.latest.Store(latest)
	}
	return stateReply{Version: latest.digest, RefusedEdit: c.gateway.Catalog.Refusal()}
}

// describe lists the services that the console shows.
func (c *Console) describe(snapshot *catalog.Snapshot) catalogReply {
	reply := catalogReply{Services: []shownService{}, HasRules: c.gateway.Monitor != nil, Rules: snapshot.RuleNames()}
	for _, name := range snapshot.Match(c.views...) {
		entry := snapshot.Lookup(name)
		signature := entry.Signature()
		shown := shownService{Listed: entry.Listed(), Generic: signature.Generic, Graph: entry.Outline()}
		if table.IsView(signature) {
			t := table.Of(signature)
			shown.View = &view{Inputs: catalog.ListFields(t.Inputs), Outputs: catalog.ListFields(t.Outputs)}
		}
		reply.Services = append(reply.Services, shown)
	}
	return reply
}

// shows reports whether a service is among the views.
func (c *Console) shows(service string) bool {
	return slices.Contains(c.gateway.Catalog.Snapshot().Match(c.views...), service)
}
