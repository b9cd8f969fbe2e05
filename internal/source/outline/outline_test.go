package outline

import "testing"

func TestMermaid(t *testing.T) {
	g := Single(`say "hi"`, "stock")
	g.Add(Step{Name: "audit", Calls: []string{"log", "stock"}}, Request)
	const want = `flowchart LR
  s0(("request"))
  s1(("reply"))
  s2["say #34;hi#34;"]
  s3["audit"]
  s0 --> s2
  s2 --> s1
  s0 --> s3
  s2 -.-> c0(["stock"])
  s3 -.-> c1(["log"])
  s3 -.-> c0(["stock"])
`
	if got := g.Mermaid(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAddress(t *testing.T) {
	for _, c := range []struct{ written, want string }{
		{"https://ann:secret@example.com/a?key=secret", "example.com/a"},
		{"http://{$host}/a@b#part", "{$host}/a@b"},
		{"/relative?x", "/relative"},
	} {
		if got := Address(c.written); got != c.want {
			t.Errorf("%s: got %s, want %s", c.written, got, c.want)
		}
	}
}
