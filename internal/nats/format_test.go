package nats

import "testing"

func TestARefusedFormatIsBlamedOnANewerWeftOnlyIfItIsNewer(t *testing.T) {
	for written, want := range map[string]string{
		"2":   "the stream s has the format 2, and not 1: a newer Weft has written it",
		"":    `the stream s has "" as its weft.format, and not 1: no Weft has written it`,
		"one": `the stream s has "one" as its weft.format, and not 1: no Weft has written it`,
	} {
		if err := checkFormat("s", map[string]string{formatKey: written}); err == nil || err.Error() != want {
			t.Errorf("%q: got %v", written, err)
		}
	}
}

func TestAServerWithoutMetadataIsRefused(t *testing.T) {
	for version, refused := range map[string]bool{"2.9.10": true, "1.12.0": true, "2.10.0-beta": false, "3.0.0": false, "": false} {
		if err := checkServer(version); IsUnusable(err) != refused {
			t.Errorf("%q: got %v", version, err)
		}
	}
}
