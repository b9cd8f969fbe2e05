package event

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func loggedEvent(source, id string, second int) string {
	const format = `{"specversion":"1.0","id":%q,"source":%q,"type":"t","time":"2026-01-01T00:00:%02dZ"}` + "\n"
	return fmt.Sprintf(format, id, source, second)
}

func surveyedLog(t *testing.T, text string) (Log, Survey) {
	t.Helper()
	log := Log{Name: "log", Data: strings.NewReader(text)}
	survey, err := log.Survey()
	if err != nil {
		t.Fatal(err)
	}
	return log, survey
}

func TestSurveyFindsTheEndAndTheDisorder(t *testing.T) {
	capitalised := strings.Replace(loggedEvent("s", "3", 2), `"time"`, `"Time"`, 1)
	_, survey := surveyedLog(t, loggedEvent("s", "1", 5)+loggedEvent("s", "2", 9)+capitalised+loggedEvent("s", "4", 8))
	if survey.Events != 4 || survey.End.Second() != 9 || survey.Disorder != 7*time.Second {
		t.Errorf("got %+v", survey)
	}
}

func TestReadLeavesOutRepeatsAndWhatWasNotSurveyed(t *testing.T) {
	text := loggedEvent("a", "1", 1) + loggedEvent("b", "1", 2) + loggedEvent("a", "1", 3) + loggedEvent("a", "2", 4)
	log, survey := surveyedLog(t, text)
	log.Data = strings.NewReader(text + loggedEvent("a", "3", 5) + `{"half":`)

	var got []string
	err := log.Read(survey, func(e *Event) error {
		got = append(got, e.Source+e.ID)
		return nil
	})
	if err != nil || !slices.Equal(got, []string{"a1", "b1", "a2"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReadKeepsOrderAndStopsAtAnError(t *testing.T) {
	var text strings.Builder
	for i := range 2 * batchSize * batchesAhead { // so that the parser is still at work when use fails
		text.WriteString(loggedEvent("s", strconv.Itoa(i), 0))
	}
	log, survey := surveyedLog(t, text.String())

	const wanted = batchSize + 10
	errFull := errors.New("full")
	used := 0
	err := log.Read(survey, func(e *Event) error {
		if e.ID != strconv.Itoa(used) {
			t.Errorf("event %d has the id %s", used, e.ID)
		}
		used++
		if used == wanted {
			return errFull
		}
		return nil
	})
	if !errors.Is(err, errFull) || used != wanted {
		t.Errorf("used %d events, and got %v", used, err)
	}
}

func TestReadFailsIfTheLogHasShrunk(t *testing.T) {
	first := loggedEvent("a", "1", 1)
	log, survey := surveyedLog(t, first+loggedEvent("a", "2", 2))
	log.Data = strings.NewReader(first)
	err := log.Read(survey, func(*Event) error { return nil })
	if err == nil || err.Error() != "log: the log shrank from 2 to 1 events while it was read" {
		t.Errorf("got %v", err)
	}
}
