package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/source"
)

// Polling works on network and container mounts, where change events do not.
const pollInterval = 400 * time.Millisecond

// listing is the definition files in the folders, as far as stat can tell.
type listing struct {
	files   []fileState
	problem string
	tests   []string
}

type fileState struct {
	path, target   string // target is where symbolic links lead
	size, modified int64
}

func (l listing) equal(other listing) bool {
	return l.problem == other.problem && slices.Equal(l.files, other.files)
}

func list(folders []string) listing {
	var l listing
	seen := map[string]bool{}
	for _, folder := range folders {
		if err := l.add(folder, seen); err != nil {
			return listing{problem: fmt.Sprintf("reading the services folder: %v", err)}
		}
	}
	return l
}

// add follows symbolic links, as a mounted Kubernetes ConfigMap is made of them.
func (l *listing) add(folder string, seen map[string]bool) error {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil || seen[target] {
		return err
	}
	seen[target] = true
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil: // deleted just now, or a link to nothing
		case info.IsDir():
			if err := l.add(path, seen); err != nil {
				return err
			}
		case isTest(path):
			l.tests = append(l.tests, path)
		case info.Mode().IsRegular() && compilers[kindOf(path)] != nil:
			file := fileState{path: path, target: filepath.Join(target, entry.Name()), size: info.Size(), modified: info.ModTime().UnixNano()}
			if !entry.Type().IsRegular() {
				file.target, _ = filepath.EvalSymlinks(path)
			}
			l.files = append(l.files, file)
		}
	}
	return err
}

// watchList has the files that definitions have named, such as schemas and stylesheets, each as it
// stood before it was read. One that was not there has the zero state.
type watchList map[string]fileState

// read notes nothing if the list is nil.
func (w watchList) read(path string) ([]byte, error) {
	if _, isKnown := w[path]; !isKnown && w != nil {
		w[path] = stateOf(path)
	}
	return source.ReadFile(path)
}

func (w watchList) hasChanged() bool {
	for path, state := range w {
		if stateOf(path) != state {
			return true
		}
	}
	return false
}

func stateOf(path string) fileState {
	info, err := os.Stat(path)
	if err != nil {
		return fileState{}
	}
	target, _ := filepath.EvalSymlinks(path) // empty if it has just gone
	return fileState{path: path, target: target, size: info.Size(), modified: info.ModTime().UnixNano()}
}

func isTest(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".test.yaml") || strings.HasSuffix(path, ".test.yml")
}

// TestFiles returns those of the paths that are files, and the tests in those that are folders.
func TestFiles(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("want a test file or a folder: %w", err)
		}
		if !info.IsDir() {
			files = append(files, path)
			continue
		}
		folder := list([]string{path})
		if folder.problem != "" {
			return nil, errors.New(folder.problem)
		}
		files = append(files, folder.tests...)
	}
	return files, nil
}

// Watch reloads the catalog when its files change, until ctx ends.
func (c *Catalog) Watch(ctx context.Context) {
	ticks := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			c.refresh()
		}
	}
}

func (c *Catalog) refresh() {
	files := list(c.config.Folders)
	if files.equal(c.files) && !c.watched.hasChanged() {
		return
	}
	c.files = files
	// Go would let the garbage of several loads grow to the size of the whole catalog.
	defer runtime.GC()
	err := c.load(c.Snapshot())
	c.refusal.Store(refusalOf(err))
	if err != nil {
		c.config.Metrics.reloads.WithLabelValues("failure").Inc()
		c.config.Log.Error("the definitions are broken; the last good ones stay in service", "error", err.Error())
		return
	}
	for _, listener := range c.listeners {
		listener()
	}
	c.config.Metrics.reloads.WithLabelValues("success").Inc()
	c.config.Log.Info("definitions reloaded", "services", len(c.Snapshot().entries))
}
