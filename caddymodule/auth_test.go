package caddymodule

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/backend"
)

func TestAuthAdaptsToTheJSONThatItReads(t *testing.T) {
	for line, want := range map[string]string{
		"basic u p":               `{"scheme":"basic","user":"u","secret":"p"}`,
		"bearer t":                `{"scheme":"bearer","secret":"t"}`,
		"oauth2 http://t i s a b": `{"scheme":"oauth2","user":"i","secret":"s","token_url":"http://t","scopes":["a","b"]}`,
		"ntlm u p":                `{"scheme":"ntlm","user":"u","secret":"p"}`,
		"wsse u p text":           `{"scheme":"wsse","user":"u","secret":"p"}`,
		"wsse u p digest":         `{"scheme":"wsse","user":"u","secret":"p","digest":true}`,
	} {
		d := caddyfile.NewTestDispenser("auth " + line)
		d.Next()
		var parsed Auth
		if err := parsed.parse(d); err != nil {
			t.Fatal(line, err)
		}
		if got, _ := json.Marshal(parsed); string(got) != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestAuthInJSON(t *testing.T) {
	ctx, cancel := caddy.NewContext(caddy.Context{Context: t.Context()})
	defer cancel()
	t.Setenv("KEY", "expanded")
	for config, want := range map[string]string{
		`{"scheme":"bearer","secret":"{env.KEY}"}`:                          "[expanded]",
		`{"scheme":"bearer","secret":"t","user":"of no use","digest":true}`: "[t]",
		`{"scheme":"bearer","token":"t"}`:                                   `unknown field "token"`,
		`{"scheme":"oauth2","secret":"s"}`:                                  "the token URL must start with",
		`{"scheme":"kerberos","secret":{"keytab":"k"}}`:                     `unknown scheme "kerberos"; want one of basic, bearer, ntlm, oauth2, wsse`,
	} {
		var a Auth
		var credentials *backend.Credentials
		err := json.Unmarshal([]byte(config), &a)
		if err == nil {
			credentials, err = a.load(ctx)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(credentials.Authenticator.(SecretHolder).Secrets())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}
