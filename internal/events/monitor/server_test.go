package monitor

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
)

// sharedNATS is a server on loopback, for tests of several gateways or of an account's limits.
type sharedNATS struct {
	*server.Server
	t    *testing.T
	file string
}

// startNATS takes the JetStream limits of the one account.
func startNATS(t *testing.T, limits string) *sharedNATS {
	t.Helper()
	folder := t.TempDir()
	n := &sharedNATS{t: t, file: filepath.Join(folder, "nats.conf")}
	n.writeConfig(limits)
	options, err := server.ProcessConfigFile(n.file)
	must(t, err)
	options.NoSigs = true
	n.Server, err = server.NewServer(options)
	must(t, err)
	n.Start()
	t.Cleanup(func() {
		n.Shutdown()
		n.WaitForShutdown()
	})
	if !n.ReadyForConnections(patience) {
		t.Fatal("NATS does not start")
	}
	return n
}

func (n *sharedNATS) writeConfig(limits string) {
	config := "listen: \"127.0.0.1:-1\"\nmax_payload: 32768\n" +
		"jetstream { store_dir: '" + filepath.Dir(n.file) + "', max_file_store: 10G }\n" +
		"accounts { weft { users: [{user: weft, password: hush}], jetstream { " + limits + " } } }\n"
	must(n.t, os.WriteFile(n.file, []byte(config), 0o600))
}

func (n *sharedNATS) setLimits(limits string) {
	n.writeConfig(limits)
	must(n.t, n.Reload())
}

func (n *sharedNATS) newRig() *rig {
	return newRig(n.t, nats.Config{URLs: []string{"nats://weft:hush@" + n.Addr().String()}})
}

func (r *rig) isEvaluating() bool {
	_, evaluating := r.evaluating.Load("shop")
	return evaluating
}

func (r *rig) awaitJoin() {
	r.t.Helper()
	eventually(r.t, "the gateway joins", func() bool { return len(r.node.outbox.joined()) > 0 })
}

// emit makes the event of a call, as a watcher would.
func (r *rig) emit(kind, id string) {
	e := r.node.newEvent(beginRequest(r.t, request.State{}), r.node.participant("test"), kind, []event.Field{{Name: "id", Text: id}})
	r.node.outbox.put(e, r.plan().routes[kind].to, r.Buffer)
}

// append stores messages as another gateway would.
func (r *rig) append(messages ...nats.Message) {
	r.t.Helper()
	_, err := r.node.broker.Append(r.t.Context(), messages)
	must(r.t, err)
}

func (r *rig) appendMark(m mark) { r.append(m.message(r.stream("shop"))) }

// awaitRecord reads the stream of shop from its start, until a record is the one wanted.
func (r *rig) awaitRecord(subject string, isWanted func(nats.Record) bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	reading := nats.Reading{Subjects: []string{subject}, Wait: true}
	must(r.t, r.stream("shop").Read(ctx, reading, func(record nats.Record) bool { return !isWanted(record) }))
}

// awaitTicksAfter returns once the evaluator has read a tick that is later than some time. It
// has, if it sends the next.
func (r *rig) awaitTicksAfter(moment time.Time) {
	r.t.Helper()
	seen := 0
	r.awaitRecord(tickSubject, func(record nats.Record) bool {
		if record.Stored > moment.UnixNano() {
			seen++
		}
		return seen == 3
	})
}

func timed(t time.Time) string { return `"time":"` + t.Format(time.RFC3339Nano) + `"` }

func (r *rig) wantOutcome(outcome, id, reason string) {
	r.t.Helper()
	v := receive(r.t, r.verdicts)
	wantEqual(r.t, "verdict", string(v.Outcome)+" "+v.Bindings.ByName()["id"]+" "+v.Reason, outcome+" "+id+" "+reason)
}
