package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/signature/clientgen"
)

// GenerateGo writes a client for a service, for those of a file, or for those that match a pattern.
func GenerateGo(out io.Writer, snapshot *catalog.Snapshot, name, packageName string, sendsNulls bool) error {
	var services []clientgen.Service
	for _, found := range snapshot.Match(name, name+".*") {
		entry := snapshot.Lookup(found)
		// Many WSDLs make every text nillable, which few callers have a use for.
		services = append(services, clientgen.Service{Signature: entry.Signature(), IsPlain: entry.Kind == "wsdl" && !sendsNulls})
	}
	if len(services) == 0 {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	if packageName == "" {
		packageName = packageNameFor(name)
	}
	code, err := clientgen.Go(packageName, services)
	if err != nil {
		return err
	}
	_, err = out.Write(code)
	return err
}

// packageNameFor makes a Go name such as geoclient of a service's name such as geo.GetAllStates.
func packageNameFor(name string) string {
	first, _, _ := strings.Cut(strings.ToLower(name), ".")
	var kept strings.Builder
	for _, r := range first {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			kept.WriteRune(r)
		}
	}
	return strings.TrimLeft(kept.String(), "0123456789") + "client"
}
