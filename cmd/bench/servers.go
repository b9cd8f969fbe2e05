package main

import (
	"bytes"
	"embed"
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

// templates have delimiters of their own, because the configs are full of braces.
var templates = template.Must(template.New("").Delims("[[", "]]").ParseFS(config, "config/*"))

// templateData is what the files under config leave open.
type templateData struct{ Listen, Backend, Modules, Host, Size string }

// write fills in the template of that name, and saves it at a path under the run's folder.
func (b *bench) write(path, name string, values templateData) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name, values); err != nil {
		return err
	}
	path = filepath.Join(b.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// server is a gateway in a process of its own.
type server struct {
	*exec.Cmd
	url string
}

// startCaddy runs Weft with a script for each upstream and size, and with any further variables of the environment.
func (b *bench) startCaddy(environment ...string) (*server, error) {
	for _, host := range []string{"single", "balanced", "retrying"} {
		for _, size := range []string{strconv.Itoa(small), strconv.Itoa(large), strconv.Itoa(huge), "slow"} {
			if err := b.write("services/"+host+size+".wsipl", "merge.wsipl", templateData{Host: host, Size: size}); err != nil {
				return nil, err
			}
		}
	}
	for _, size := range []string{strconv.Itoa(small), strconv.Itoa(large)} {
		if err := b.write("services/bins"+size+".wsipl", "bins.wsipl", templateData{Host: "single", Size: size}); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"depot.wsdl", "bins.xsl"} {
		if err := b.write("services/"+name, name, templateData{}); err != nil {
			return nil, err
		}
	}
	binary, err := filepath.Abs(b.caddy)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(b.ctx, binary, "run")
	command.Env = []string{
		"XDG_DATA_HOME=" + b.dir,
		"XDG_CONFIG_HOME=" + b.dir,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + b.backend.URL,
	}
	command.Env = append(command.Env, environment...)
	return b.start(command, "Caddyfile")
}

func (b *bench) startNginx() (*server, error) {
	command := exec.CommandContext(b.ctx, "nginx", "-e", "stderr", "-p", b.dir, "-c", "nginx.conf")
	return b.start(command, "nginx.conf", "merge.js", "merge.xsl", "bins.xsl")
}

// start writes a gateway's files, runs it on a free port, and waits until it listens.
func (b *bench) start(command *exec.Cmd, files ...string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	values := templateData{Listen: free.Addr().String(), Backend: b.backend.Listener.Addr().String(), Modules: b.modules}
	free.Close()
	for _, name := range files {
		if err := b.write(name, name, values); err != nil {
			return nil, err
		}
	}

	var log strings.Builder
	command.Dir = b.dir
	command.Stderr = &log
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &server{Cmd: command, url: "http://" + values.Listen}

	deadline := time.Now().Add(20 * time.Second)
	for time.Now().Before(deadline) && b.ctx.Err() == nil {
		if connection, err := net.Dial("tcp", values.Listen); err == nil {
			return s, connection.Close()
		}
		time.Sleep(20 * time.Millisecond)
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

	// The process's name, in brackets, may have spaces. So fields are counted from its end.
	const (
		userField   = 12
		systemField = 13
	)
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd:]))
	var userTicks, systemTicks int64
	_, err = fmt.Sscan(fields[userField]+" "+fields[systemField], &userTicks, &systemTicks)
	return time.Duration(userTicks+systemTicks) * tick, err
}

// peakMemory is the most that has been resident, in KB.
func (s *server) peakMemory() (kilobytes float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes, err
}
