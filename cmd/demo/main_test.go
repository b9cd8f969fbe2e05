package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestEverySuggestionWorksAndIsDrawn(t *testing.T) {
	t.Chdir("../..")
	ctx, stop := context.WithCancel(t.Context())
	output, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, 0, out)
		out.Close()
		ended <- err
	}()

	lines, suggested, drawn := bufio.NewScanner(output), 0, false
	for !drawn && lines.Scan() {
		drawn = strings.HasPrefix(lines.Text(), "    task QueryHK ") && strings.Contains(lines.Text(), "█")
		if curl := regexp.MustCompile(`curl '([^']+)'(?: -H 'Content-Type: ([^']+)')?(?: -d '([^']+)')?`).FindStringSubmatch(lines.Text()); curl != nil {
			suggested++
			reply, err := fetch(curl[1], curl[2], curl[3])
			if err != nil {
				t.Fatal(err)
			}
			reply.Body.Close()
			isAnnounced := strings.Contains(lines.Text(), fmt.Sprintf("# %d", reply.StatusCode))
			if reply.StatusCode >= http.StatusMultipleChoices && !isAnnounced {
				t.Errorf("%s: %s", curl[1], reply.Status)
			}
		}
	}
	stop()
	_, _ = io.Copy(io.Discard, output)
	if err := <-ended; err != nil || suggested < 3 || !drawn {
		t.Errorf("%d suggestions, drawn: %v, error: %v", suggested, drawn, err)
	}
}

// fetch asks as curl does.
func fetch(url, contentType, body string) (*http.Response, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "*/*")
	request.Header.Set("Content-Type", cmp.Or(contentType, "application/x-www-form-urlencoded"))
	return http.DefaultClient.Do(request)
}
