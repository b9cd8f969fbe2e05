package main

import (
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"
)

//go:embed config
var config embed.FS

var templates = template.Must(template.New("").Delims("[[", "]]").ParseFS(config, "config/*"))

// blanks are what the files under config leave open.
type blanks struct{ Listen, Backend, Modules, Host, Size string }

func (b *bench) write(path, name string, values blanks) error {
	var text strings.Builder
	path = filepath.Join(b.dir, path)
	return errors.Join(templates.ExecuteTemplate(&text, name, values), os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text.String()), 0o644))
}

// server is a gateway in a process of its own.
type server struct {
	*exec.Cmd
	url string
}

func (b *bench) startCaddy(environment ...string) (*server, error) {
	for _, host := range []string{"single", "balanced"} {
		for _, size := range []string{strconv.Itoa(small), strconv.Itoa(large), strconv.Itoa(huge), "slow"} {
			if err := b.write("services/"+host+size+".wsipl", "merge.wsipl", blanks{Host: host, Size: size}); err != nil {
				return nil, err
			}
		}
	}
	binary, err := filepath.Abs(b.caddy)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(b.ctx, binary, "run")
	command.Env = append([]string{"XDG_DATA_HOME=" + b.dir, "XDG_CONFIG_HOME=" + b.dir,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf", "OTEL_EXPORTER_OTLP_ENDPOINT=" + b.backend.URL}, environment...)
	return b.start(command, "Caddyfile")
}

func (b *bench) startNginx() (*server, error) {
	return b.start(exec.CommandContext(b.ctx, "nginx", "-e", "stderr", "-p", b.dir, "-c", "nginx.conf"), "nginx.conf", "merge.js", "merge.xsl")
}

func (b *bench) start(command *exec.Cmd, files ...string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	values := blanks{Listen: free.Addr().String(), Backend: b.backend.Listener.Addr().String(), Modules: b.modules}
	free.Close()
	for _, name := range files {
		if err := b.write(name, name, values); err != nil {
			return nil, err
		}
	}
	var log strings.Builder
	command.Dir, command.Stderr = b.dir, &log
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &server{command, "http://" + values.Listen}
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline) && b.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", values.Listen); err == nil {
			return s, connection.Close()
		}
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start:\n%s", command.Path, &log)
}

func (s *server) stop() {
	_ = s.Process.Kill() // it may have ended
	_ = s.Wait()
}

// cpuTime is that of all its threads, in the kernel too.
func (s *server) cpuTime() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.Process.Pid))
	if err != nil {
		return 0, err
	}
	var user, system time.Duration
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))
	_, err = fmt.Sscan(afterName[12]+" "+afterName[13], &user, &system)
	return (user + system) * tick, err
}

// peakMemory is the most that has been resident, in KB.
func (s *server) peakMemory() (kilobytes float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	if err == nil {
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(rest, &kilobytes)
	}
	return kilobytes, err
}
