// Command caddy is the standard Caddy with Weft added.
package main

import (
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/weft/weft/caddymodule"
)

func main() {
	caddycmd.Main()
}
