package event

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const minimal = `{"specversion":"1.0","id":"1","source":"s","type":"t"`

func TestParseKeepsValuesAsWritten(t *testing.T) {
	e, err := Parse(minimal + `,"Time":"2026-01-01t01:00:00+01:00","subject":7,"weftclock":"b=2, a%2Cz=1,c=0",
		"data":{"big":12345678901234567890,"text":"\u00e9\n","small":1e-05,"yes":true,"none":null,"list":[1, {"a": "b"}]}}`)
	const want = minimal + `,"time":"2026-01-01T00:00:00Z","weftclock":"a%2Cz=1,b=2","data":{"big":12345678901234567890,"text":"é\n","small":0.00001,"yes":true,"list":[1,{"a":"b"}]}}`
	if err != nil || string(e.JSON()) != want {
		t.Errorf("got %s, %v", e.JSON(), err)
	}
}

var malformed = map[string]string{
	`[]`:                               "must be a JSON object",
	`{}`:                               "specversion: it is missing",
	`{"specversion":1.0}`:              "specversion: it must be a string",
	`{"specversion":"0.3"}`:            `specversion: it must be "1.0"`,
	`{"specversion":"1.0","id":null}`:  "id: it is missing",
	`{"id":""}`:                        "id: it must be 1 to 256 bytes",
	`{"type":"a\nb"}`:                  "type: it must be 1 to 256 bytes, with no control",
	minimal + `,"ID":"2"}`:             "id: it is given twice",
	minimal + `,"time":"2026-01-01"}`:  "time: it must be an RFC 3339 time",
	`{"time":"9999-01-01T00:00:00Z"}`:  "time: it must be an RFC 3339 time from 1970",
	minimal + `,"data":"text"}`:        "data: it must be an object",
	minimal + `,"data":{"a":1,"a":2}}`: `data: the field "a" is given twice`,
	minimal + `,"data_base64":"AA=="}`: "data_base64: ",
	minimal + `,"weftclock":"a"}`:      `weftclock: "a" is not name=count`,
	minimal + `,"weftclock":"a=-1"}`:   "weftclock: ",
	`{"data":{"a":` + strings.Repeat("[", 33) + strings.Repeat("]", 33) + `}}`: `data: the field "a" nests more than 32 deep`,
	`{"weftclock":"a=1,a=2"}`:                             `weftclock: it names "a" twice`,
	`{"weftclock":"` + strings.Repeat("é", 1000) + `=1"}`: "weftclock: it may have at most",
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range malformed {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(minimal + `,"time":"2026-01-01T00:00:00Z","weftclock":"a=1","weftheard":"%20b=2","data":{"a":"\ud800","b":[1],"c":1e3}}`)
	for text := range malformed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		e, err := Parse(text)
		if err != nil || e.Time.IsZero() {
			return
		}
		var stored Event
		if err := json.Unmarshal(e.JSON(), &stored); err != nil || !stored.Time.Equal(e.Time) || string(stored.JSON()) != string(e.JSON()) {
			t.Errorf("%s\nis stored as %s\nand read as %s, %v", text, e.JSON(), stored.JSON(), err)
		}
	})
}

func FuzzLog(f *testing.F) {
	const one = minimal + `,"time":"2026-01-01T00:00:00Z","data":{"a":"}\\\"{"}}`
	for _, seed := range []string{one + "\n" + one, "[" + one + ",\n" + one + "]", one[:50], "]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, read := Log{"log", strings.NewReader(text)}, 0
		survey, err := log.Survey()
		if err == nil {
			err = log.Read(survey, func(*Event) error { read++; return nil })
		}
		var list []*Event
		isList := json.Unmarshal([]byte(text), &list) == nil && len(list) > 0 && !slices.ContainsFunc(list, func(e *Event) bool { return e == nil || e.Time.IsZero() })
		if err == nil && read > survey.Events || isList && (err != nil || survey.Events != len(list) || read == 0) {
			t.Errorf("read %d of %d events, %v", read, survey.Events, err)
		}
	})
}
