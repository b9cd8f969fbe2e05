package wsmed

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/service"
)

func TestSessionsAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := &New(service.Environment{}).sessions
		var ids []string
		for id, err := all.begin(); err == nil; id, err = all.begin() {
			if ids = append(ids, id); len(ids) > maxSessions {
				t.Fatal("there is no bound")
			}
		}
		if all.add(ids[0], "big", imported{size: maxSessionSize + 1}) == nil {
			t.Error("an import was too large, and was kept")
		}
		time.Sleep(idleTime)
		if _, err := all.services(ids[0]); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		if _, err := all.services(ids[1]); err == nil {
			t.Error("an idle session lives on")
		}
		if _, err := all.services(ids[0]); err != nil {
			t.Error("a session in use has expired")
		}
		if _, err := all.begin(); err != nil {
			t.Error(err)
		}
	})
}
