package wss

import (
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

const (
	// clockSkew is how far a sender's clock may be ahead.
	clockSkew = 5 * time.Minute
	// longestLifetime bounds what a sender may ask for, since its message is remembered for as long.
	longestLifetime = time.Hour
)

// expiryOf returns when a message stops being accepted, and fails if it has. One with no timestamp
// never expires, so for that it returns only how long it is worth remembering.
func expiryOf(timestamp *xmltree.Node, now time.Time) (time.Time, error) {
	if timestamp == nil {
		return now.Add(usualLifetime), nil
	}
	created, createdErr := timeIn(timestamp, "Created")
	expires, expiresErr := timeIn(timestamp, "Expires")
	if err := errors.Join(createdErr, expiresErr); err != nil {
		return time.Time{}, err
	}
	switch {
	case created.IsZero() && expires.IsZero():
		return time.Time{}, errors.New("its Timestamp has no time")
	case created.IsZero():
		created = expires.Add(-longestLifetime)
	case expires.IsZero():
		expires = created.Add(usualLifetime)
	}
	if !now.Before(expires) {
		return time.Time{}, fmt.Errorf("it expired at %s", expires.UTC().Format(time.RFC3339))
	}
	if created.After(now.Add(clockSkew)) {
		return time.Time{}, fmt.Errorf("it is not valid until %s", created.UTC().Format(time.RFC3339))
	}
	latest := created.Add(longestLifetime)
	if !now.Before(latest) {
		return time.Time{}, fmt.Errorf("it was created at %s, and no Timestamp counts for more than an hour", created.UTC().Format(time.RFC3339))
	}
	if expires.After(latest) {
		return latest, nil
	}
	return expires, nil
}

// timeIn returns zero if the timestamp has no such child.
func timeIn(timestamp *xmltree.Node, local string) (time.Time, error) {
	n, err := optionalChild(timestamp, wsu(local))
	if n == nil {
		return time.Time{}, err
	}
	text := xmltree.TrimSpace(xmltree.Text(n))
	// WS-Security's times are in UTC, and some senders leave it at that.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("its Timestamp has %.40q for a time", text)
}
