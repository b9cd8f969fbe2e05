//go:build interop

package e2e

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestInteropAnAccountWithLimits(t *testing.T) {
	const account = `
		accounts { weft { users: [{user: weft, password: hush}],
			jetstream { max_bytes_required: true, max_consumers: 3, max_file: 64M, max_mem: 0 } } }
		no_auth_user: weft`
	server := natsSetup{size: 1, program: natsServer(t), config: account}.start(t)
	s := newShop(t, "2s", server.setting(), "size 40MiB")
	g := s.folder(t)
	g.run()
	trade(1, g, g)
	s.wantSettled(g, "first", 1, 1)

	// The evaluator and the actions have two of the consumers.
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, g.url+"/events?verdicts", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Accept", "text/event-stream")
	subscription, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer subscription.Body.Close()
	g.get("/events?verdicts", "Accept: text/event-stream").has(http.StatusServiceUnavailable, "max_consumers")

	// There is no room for a second space.
	g.write("t.rules", "rule Sent: when R.order(id) expect Q.send(id) within 1h")
	g.awaitText("/events?space=t", "max_file")
	s.wantSettled(g, "second", 1, 2)
	for lines := bufio.NewScanner(subscription.Body); !strings.Contains(lines.Text(), `{"id":"second"}`); {
		if !lines.Scan() {
			t.Fatal("the subscriber got no verdict:", lines.Err())
		}
	}
}

func TestInteropASingleLeafNode(t *testing.T) {
	hub := "127.0.0.1:" + freePort(t)
	natsSetup{size: 1, program: natsServer(t), domain: "hub", config: fmt.Sprintf("leafnodes { listen: %q }", hub)}.start(t)
	leaf := natsSetup{size: 1, program: natsServer(t), domain: "leaf", config: fmt.Sprintf("leafnodes { remotes: [{url: %q}] }", "nats://"+hub)}.start(t)
	if leaf.js.Conn().ConnectedClusterName() == "" {
		t.Fatal("the leaf names no cluster, so this tests nothing")
	}
	s := newShop(t, "2s", leaf.setting())
	g := s.folder(t)
	g.run()
	trade(1, g, g)
	s.wantSettled(g, "unpaid", 1, 1)
}

// selfSigned writes a certificate for loopback, and its key.
func selfSigned(t *testing.T) (certificateFile, keyFile string) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)

	certificateFile = filepath.Join(t.TempDir(), "certificate.pem")
	keyFile = filepath.Join(t.TempDir(), "key.pem")
	check(os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	check(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certificateFile, keyFile
}

func TestInteropTheCauseOfNoConnectionIsNamed(t *testing.T) {
	certificate, key := selfSigned(t)
	otherCertificate, _ := selfSigned(t)
	server := natsSetup{
		size:    1,
		program: natsServer(t),
		config:  fmt.Sprintf("tls { cert_file: %q, key_file: %q }\nauthorization { user: weft, password: hush }", certificate, key),
		options: []nats.Option{nats.RootCAs(certificate), nats.UserInfo("weft", "hush")},
	}.start(t)
	address := func(password string) string {
		return "nats tls://weft:" + password + "@" + strings.TrimPrefix(server.urls[0], "nats://")
	}

	for cause, settings := range map[string][]string{
		"certificate signed by unknown authority": {address("hush"), "ca " + otherCertificate},
		"Authorization Violation":                 {address("hushed"), "ca " + certificate},
	} {
		g := newShop(t, "2s", settings...).folder(t)
		running := launch(t, caddyProcess(t, g.dir, "run"))
		g.awaitLog(cause)
		running.kill()
		if strings.Contains(g.log(), "hush") {
			t.Error(g.log())
		}
	}

	s := newShop(t, "2s", address("hush"), "ca "+certificate)
	g := s.folder(t)
	g.run()
	trade(1, g, g)
	s.wantSettled(g, "unpaid", 1, 1)
}

// smallDisk returns a folder with a file system of its own.
func smallDisk(t *testing.T) string {
	t.Helper()
	disk := t.TempDir()
	if text, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("this needs the right to mount: %s", text)
	}
	t.Cleanup(func() { _ = exec.Command("umount", disk).Run() }) // else the folder cannot be removed, which fails the test
	return disk
}

// tradeThroughAFullDisk fills the disk until the gateway tells of a problem. Once it has room again, it calls mend.
func (s *shop) tradeThroughAFullDisk(disk, problem string, mend func()) {
	g := s.folder(s.t)
	g.run()
	trade("before", g, g)
	s.wantSettled(g, "unpaid before", 1, 1)

	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); err == nil {
		s.t.Fatal("the disk is not full")
	}
	// The last page of each file still has some room.
	trades := 1
	eventually(s.t, "the gateway tells of the disk", func() bool {
		trade(trades, g, g)
		trades++
		return strings.Contains(g.get("/events").body, problem)
	})
	trade("while it is full", g, g)
	g.tryPublish(posted("x.a", "", `"weftspace":"s"`)).has(http.StatusServiceUnavailable)

	if err := os.Remove(filler); err != nil {
		s.t.Fatal(err)
	}
	mend()
	eventually(s.t, "a post is taken", func() bool { return g.tryPublish(posted("x.a", "")).status == http.StatusAccepted })
	s.wantSettled(g, "unpaid after", trades+1, 2)
	eventually(s.t, "all is well", func() bool {
		reply := g.get("/events")
		return reply.status == http.StatusOK && !strings.Contains(reply.body, "problems")
	})
}

func TestInteropTheEmbeddedServerOutlivesAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	s := newShop(t, "2s")
	s.options = fmt.Sprintf("events {\nlateness 50ms\nstore %q\n}", filepath.Join(disk, "store"))
	s.tradeThroughAFullDisk(disk, "no space left on device", func() {})
}

func TestInteropAGatewayOutlivesTheFullDiskOfItsServer(t *testing.T) {
	disk := smallDisk(t)
	server := natsSetup{program: natsServer(t), store: disk}
	address := "127.0.0.1:" + freePort(t)
	listen := fmt.Sprintf("listen: %q\n", address)
	running := server.launch(t, listen)
	newShop(t, "2s", "nats nats://"+address).tradeThroughAFullDisk(disk, "needs a restart", func() {
		running.stop()
		server.launch(t, listen)
	})
}

func TestInteropTheCloudEventsSDKPosts(t *testing.T) {
	client := built(t, "cloudevents", `go build -C e2e/testdata/cloudevents -o "$OUT" .`)
	g := setup{
		files:   files{"s.rules": "rule Paid: when Q.order(id) expect Q.pay(id) within 1h"},
		options: eventsBlock(t), routes: eventRoutes,
	}.start(t)
	if got := output(t, client, g.url+"/publish"); got != "Q.order true\nQ.pay true\nx.bare true\nx.text false" {
		t.Error(got)
	}
	listIs[verdict](g, "verdicts", "Paid satisfied id=Zoë")
	if first := awaitList[cloudEvent](g, "history", 3)[0]; first.Source != "https://till.test/a?b=c" || first.Weftspace != "s" {
		t.Errorf("got %#v", first)
	}
}
