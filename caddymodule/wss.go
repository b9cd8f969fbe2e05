package caddymodule

import (
	"errors"
	"fmt"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/soap/wss"
)

// WSS is WS-Security. For a service, requests are outgoing and replies incoming. For a route or
// a filter, it is the other way round. The paths may have global placeholders.
type WSS struct {
	// How long an outgoing message is good for. Zero gives it no timestamp.
	// Default: 5m if the WSDL's policy asks for a timestamp
	Timestamp *caddy.Duration `json:"timestamp,omitempty"`
	// Signs outgoing messages.
	Sign *Signing `json:"sign,omitempty"`
	// The files of the certificates that may sign incoming messages, or issue those that do.
	Verify []string `json:"verify,omitempty"`
	// Accepts signatures that use SHA-1.
	AllowSHA1 bool `json:"allow_sha1,omitempty"`
}

// Signing is a private key, and how it is used.
type Signing struct {
	// The files of the certificate and of its key.
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
	// How a signature names the certificate: issuer_serial, thumbprint or key_identifier. Default: it holds it
	Reference string `json:"reference,omitempty"`
	// Uses SHA-1, and not SHA-256.
	SHA1 bool `json:"sha1,omitempty"`
}

// wssBlock reads
//
//	wss {
//		timestamp <duration>
//		sign <certificate> <key> [issuer_serial|thumbprint|key_identifier] [sha1]
//		verify <certificate...>
//		allow_sha1
//	}
func wssBlock(d *caddyfile.Dispenser, into **WSS) func() error {
	return func() error {
		if *into != nil {
			return d.Err("wss is given twice")
		}
		if d.NextArg() {
			return d.Err("wss takes its options in a block")
		}
		w := new(WSS)
		*into = w
		return options{
			"timestamp":  optionalDuration(d, &w.Timestamp),
			"sign":       func() error { return w.parseSign(d) },
			"verify":     words(d, &w.Verify),
			"allow_sha1": flag(&w.AllowSHA1),
		}.parse(d)
	}
}

func (w *WSS) parseSign(d *caddyfile.Dispenser) error {
	if w.Sign != nil {
		return d.Err("sign is given twice")
	}
	const usage = "sign takes the files of a certificate and of its key, and then issuer_serial, thumbprint or key_identifier, and sha1"
	w.Sign = new(Signing)
	if !d.Args(&w.Sign.Certificate, &w.Sign.Key) {
		return d.Err(usage)
	}
	for _, word := range d.RemainingArgs() {
		switch {
		case word == "sha1":
			w.Sign.SHA1 = true
		case w.Sign.Reference == "" && wss.KeyReference(word).IsKnown():
			w.Sign.Reference = word
		default:
			return d.Err(usage)
		}
	}
	return nil
}

// load reads the files. It returns nil for nil.
func (w *WSS) load() (*wss.Policy, error) {
	if w == nil {
		return nil, nil
	}
	if w.Timestamp != nil && *w.Timestamp < 0 {
		return nil, errors.New("wss: timestamp is negative")
	}
	if w.AllowSHA1 && len(w.Verify) == 0 {
		return nil, errors.New("wss: allow_sha1 needs verify; to send SHA-1, end the sign line with sha1")
	}
	signer, err := w.Sign.load()
	if err != nil {
		return nil, fmt.Errorf("wss: sign: %w", err)
	}
	verifier, err := w.loadVerifier()
	if err != nil {
		return nil, fmt.Errorf("wss: verify: %w", err)
	}
	if signer != nil && verifier != nil {
		verifier.Beside(signer)
	}
	return &wss.Policy{Timestamp: (*time.Duration)(w.Timestamp), Signer: signer, Verifier: verifier}, nil
}

func (s *Signing) load() (*wss.Signer, error) {
	if s == nil {
		return nil, nil
	}
	config := wss.Signing{Certificate: s.Certificate, Key: s.Key, Reference: wss.KeyReference(s.Reference), SHA1: s.SHA1}
	if err := expandInPlace(&config.Certificate, &config.Key); err != nil {
		return nil, err
	}
	return wss.NewSigner(config)
}

func (w *WSS) loadVerifier() (*wss.Verifier, error) {
	paths, err := expandAll(w.Verify)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return wss.NewVerifier(paths, w.AllowSHA1)
}

// sharedReplays outlasts a reload, which would otherwise let every request be repeated. All routes have
// the same one, so that what one has taken cannot be sent to another.
type sharedReplays struct{ wss.Replays }

type replaysKey struct{}

func (*sharedReplays) Destruct() error { return nil }

// securityOf takes the block of a route or a filter, which may be nil.
func (a *App) securityOf(w *WSS) (codec.Security, error) {
	policy, err := w.load()
	if policy == nil {
		return codec.Security{}, err
	}
	if *policy == (wss.Policy{}) {
		return codec.Security{}, errors.New("wss needs timestamp, sign or verify")
	}
	replays := a.share(replaysKey{}, func() caddy.Destructor { return new(sharedReplays) }).(*sharedReplays)
	return codec.Security{Policy: *policy, Replays: &replays.Replays}, nil
}
