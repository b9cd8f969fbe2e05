package httpapi

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
)

// HealthName is what a route binds to get a Health.
const HealthName = "weft.health"

// Health answers probes. It takes no place under the gateway's limits, because a gateway that
// is shedding load is at work, and must not be restarted for that.
type Health struct{ Gateway *gateway.Gateway }

func (h Health) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		c := codec.Codec{Format: codec.JSON}
		c.Fault(fault.New(http.StatusMethodNotAllowed, "the method must be one of GET, HEAD"), "").Send(w, nil)
		return
	}
	health := h.Gateway.Health()
	response := codec.Response{Status: http.StatusOK, ContentType: codec.JSON.MediaType()}
	if !health.OK && isStrict(r.URL.Query()) {
		response.Status = http.StatusServiceUnavailable
	}
	response.Body, _ = json.Marshal(health) // its types cannot fail
	response.Body = append(response.Body, '\n')
	w.Header().Set("Cache-Control", "no-store")
	response.Send(w, nil)
}

// isStrict is true of ?strict with any value but a false one.
func isStrict(query url.Values) bool {
	isOn, err := strconv.ParseBool(query.Get("strict"))
	return query.Has("strict") && (isOn || err != nil)
}
