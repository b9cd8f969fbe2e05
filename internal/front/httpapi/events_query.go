package httpapi

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source/spelling"
)

const (
	defaultPage = 1000
	largestPage = 100_000
	longestWait = 25 * time.Second
	maxTypes    = 500
)

var eventParameters = []string{"history", "verdicts", "space", "type", "rule", "after", "limit", "wait"}

// eventQuery reads what a client of weft.events asks for.
func (x *exchange) eventQuery(query string) (monitor.Query, error) {
	given, err := x.eventParameters(query)
	if err != nil {
		return monitor.Query{}, err
	}
	q := monitor.Query{
		Space:    given.Get("space"),
		Types:    given["type"],
		Rule:     given.Get("rule"),
		Outcome:  rules.Outcome(strings.ToLower(given.Get("verdicts"))),
		Events:   given.Has("history") || given.Has("type"),
		Verdicts: given.Has("verdicts") || given.Has("rule"),
	}
	if service := given.Get("history"); service != "" {
		if len(q.Types) > 0 {
			return q, fault.Input("give either a service's history or a type")
		}
		q.Types = monitor.TypesOf(service)
	}

	if err := q.Types.Check(); err != nil {
		return q, fault.Input("type: %v", err)
	}
	if len(q.Types) > maxTypes || slices.Contains(q.Types, "") {
		return q, fault.Input("type: give up to %d, and none that is empty", maxTypes)
	}
	if q.Outcome != "" && !slices.Contains(rules.Outcomes, q.Outcome) {
		return q, fault.Input("verdicts: it must be empty or one of %v", rules.Outcomes)
	}
	err = x.readPaging(given, &q)
	return q, err
}

// eventParameters returns the query string, with the route's params in the place of the client's.
func (x *exchange) eventParameters(query string) (url.Values, error) {
	given, err := url.ParseQuery(query)
	if err != nil {
		return nil, fault.Input("the query string is malformed")
	}
	for name, value := range x.Params {
		// For the others, an empty value would lift the bound that the route means to set.
		mayBeEmpty := name == "history" || name == "verdicts"
		if value == "" && !mayBeEmpty {
			return nil, fault.Input("the input %s is missing", name)
		}
		given.Set(name, value)
	}
	for name := range given {
		if !slices.Contains(eventParameters, name) {
			return nil, fault.Input("unknown parameter %.80q%s", name, spelling.Hint(name, slices.Values(eventParameters)))
		}
	}
	return given, nil
}

func (x *exchange) readPaging(given url.Values, q *monitor.Query) (err error) {
	q.After, err = monitor.ParseAfter(cmp.Or(x.r.Header.Get("Last-Event-ID"), given.Get("after")))
	if err != nil {
		return err
	}
	q.Limit, err = strconv.Atoi(cmp.Or(given.Get("limit"), strconv.Itoa(defaultPage)))
	if err != nil || q.Limit < 1 || q.Limit > largestPage {
		return fault.Input("limit: it must be from 1 to %d", largestPage)
	}
	q.Wait, err = time.ParseDuration(cmp.Or(given.Get("wait"), "0"))
	if err != nil || q.Wait < 0 || q.Wait > longestWait {
		return fault.Input("wait: it must be a duration of up to %s", longestWait)
	}
	if q.Wait > 0 && (q.Space == "" || q.After == nil) {
		return fault.Input("wait: it needs space and after")
	}
	return nil
}
