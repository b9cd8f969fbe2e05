package functions

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

func newUUID(f xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
	id := uuid.NewString()
	ctx := f.(Frame).Context()
	request.From(ctx).Recorder.NoteRandom(ctx, id)
	return xpath.String(id), nil
}

func base64Encode(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	text, err := types.Encode([]byte(arguments[0].String()), f.Limits().Meter)
	return xpath.String(text), err
}

func base64Decode(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	text := arguments[0].String()
	data, err := types.File{Base64: text}.Bytes(f.Limits().Meter)
	switch {
	case errors.Is(err, types.ErrNotBase64):
		return nil, unusable(f, "base64-decode", text, err)
	case err == nil && xmltree.IllegalAt(string(data)) >= 0:
		return nil, unusable(f, "base64-decode", text, errors.New("it holds bytes that are not text in UTF-8"))
	}
	return xpath.String(data), err
}

// algorithms has the broken ones too, as it is the backend that chooses.
var algorithms = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

func algorithmNamed(name xpath.Value) (func() hash.Hash, error) {
	algorithm := algorithms[strings.ToLower(strings.ReplaceAll(name.String(), "-", ""))]
	if algorithm == nil {
		return nil, fmt.Errorf("the algorithm must be md5, sha1, sha256, sha384 or sha512, not %.20q", name)
	}
	return algorithm, nil
}

// encodingIn reads the last argument of a digest, which is optional.
func encodingIn(rest []xpath.Value) (func([]byte) string, error) {
	switch {
	case len(rest) == 0 || rest[0] == nil || strings.EqualFold(rest[0].String(), "hex"):
		return hex.EncodeToString, nil
	case strings.EqualFold(rest[0].String(), "base64"):
		return base64.StdEncoding.EncodeToString, nil
	}
	return nil, fmt.Errorf("a digest is written in hex or base64, not %.20q", rest[0])
}

// checkDigest returns the check at load of a function that has that many arguments before its encoding.
func checkDigest(required int) func([]xpath.Value) error {
	return func(constants []xpath.Value) error {
		_, err := encodingIn(constants[required:])
		if err == nil && constants[0] != nil {
			_, err = algorithmNamed(constants[0])
		}
		return err
	}
}

func hashOf(_ xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	algorithm, err := algorithmNamed(arguments[0])
	if err != nil {
		return nil, err
	}
	return digest(algorithm(), arguments[1], arguments[2:])
}

func hmacOf(_ xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	algorithm, err := algorithmNamed(arguments[0])
	if err != nil {
		return nil, err
	}
	return digest(hmac.New(algorithm, []byte(arguments[1].String())), arguments[2], arguments[3:])
}

func digest(h hash.Hash, text xpath.Value, rest []xpath.Value) (xpath.Value, error) {
	encode, err := encodingIn(rest)
	if err != nil {
		return nil, err
	}
	h.Write([]byte(text.String()))
	return xpath.String(encode(h.Sum(nil))), nil
}
