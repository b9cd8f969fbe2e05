// Command caddy is the standard Caddy with Weft added. It is what xcaddy would build:
// the blank imports register the modules, and Caddy's own Main does the rest.
package main

import (
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/weft/weft/caddymodule"
)

func main() {
	caddycmd.Main()
}
