package e2e

import (
	"fmt"

	"github.com/weft/weft/internal/soap/wss/wsstest"
)

// wssBlock signs as one party, with any last words, and verifies another.
func wssBlock(own *wsstest.Party, signWords string, trusted *wsstest.Party, more string) string {
	return fmt.Sprintf("wss {\ntimestamp 5m\nsign %q %q %s\nverify %q\n%s\n}", own.Certificate, own.Key, signWords, trusted.Certificate, more)
}
