package usertest

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v3"
)

// appendCase adds a case to a file, which it makes if there is none.
func appendCase(path string, c *Case) error {
	data, existing, err := readOrStart(path)
	if err != nil {
		return err
	}
	if existing.Service == "" {
		c.Service = "" // the file's name gives it
	}

	// As nodes, so that the file keeps its comments.
	var document, added yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return err
	}
	if err := added.Encode(c); err != nil {
		return err
	}
	addToCases(&document, &added)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

// readOrStart returns a test file and its text, or an empty one if there is none.
func readOrStart(path string) ([]byte, *File, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []byte("cases:\n"), new(File), nil
	}
	if err != nil {
		return nil, nil, err
	}
	f, err := parse(path, data, nil)
	return data, f, err
}

// addToCases appends a node to the list under the key cases.
func addToCases(document, added *yaml.Node) {
	keysAndValues := document.Content[0].Content
	for i := 0; i < len(keysAndValues); i += 2 {
		if keysAndValues[i].Value != "cases" {
			continue
		}
		// In a new file it is a null, and in an old one it may be written on one line.
		list := keysAndValues[i+1]
		list.Kind = yaml.SequenceNode
		list.Tag = ""
		list.Style = 0
		list.Content = append(list.Content, added)
	}
}
