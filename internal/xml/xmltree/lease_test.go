package xmltree

import (
	"errors"
	"strings"
	"sync"
	"testing"
)

const (
	mine   = `<r><a k="mine">mine<?p mine?></a></r>`
	theirs = `<r><a k="theirs">theirs<?p theirs?></a></r>`
)

func lend(t *testing.T, pool *Pool, text string) *Document {
	t.Helper()
	document, err := ParseString(text, Limits{Pool: pool})
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// reuse fills recycled memory with other documents. A sync.Pool may drop a slab
// or hand out another, so it takes several.
func reuse(t *testing.T) {
	for range 8 {
		lend(t, new(Pool), theirs)
	}
}

// wrapped returns an element that holds what fill adds.
func wrapped(b *Builder, fill func(*Builder)) Fragment {
	b.Start(Name{Local: "w"})
	fill(b)
	b.End()
	f, _ := b.Fragment()
	return f
}

// routes returns a fragment of lent nodes for each way that there is to make one.
func routes(t *testing.T, pool *Pool) map[string]Fragment {
	document := lend(t, pool, mine)
	a := document.Root.FirstChild
	other := lend(t, new(Pool), "<other/>")

	sole, _ := Inside(document.Root).SoleElement()
	linking := wrapped(NewBuilder(Unmetered), func(b *Builder) { b.Share(a) })
	copies, _ := linking.Nodes(Unmetered)
	joint := wrapped(new(Pool).NewBuilder(Unmetered), func(b *Builder) {
		b.Append(other.Fragment())
		b.Append(Of(a))
	})
	jointCopies, _ := joint.Nodes(Unmetered)

	return map[string]Fragment{
		"a document":              document.Fragment(),
		"Of an element":           Of(a),
		"Of text":                 Of(a.FirstChild),
		"Of an instruction":       Of(a.LastChild),
		"Of two pools":            Of(other.Root, a),
		"Inside":                  Inside(a),
		"Inside a document":       Inside(document.Root.Parent),
		"SoleElement":             sole,
		"built from the pool":     wrapped(pool.NewBuilder(Unmetered), func(b *Builder) { b.Text("mine") }),
		"Share":                   linking,
		"ShareChildren":           wrapped(NewBuilder(Unmetered), func(b *Builder) { b.ShareChildren(document.Root) }),
		"a link to a link":        wrapped(NewBuilder(Unmetered), func(b *Builder) { b.Append(linking) }),
		"copies made by Nodes":    Of(copies...),
		"Inside such a copy":      Inside(copies[0]),
		"links into three pools":  joint,
		"copies from three pools": Of(jointCopies...),
	}
}

func TestEveryReadOfAReleasedFragmentFails(t *testing.T) {
	pool := new(Pool)
	fragments := routes(t, pool)
	for route, f := range fragments {
		if !strings.Contains(f.String(), "mine") {
			t.Fatalf("%s: before the release, got %q", route, f)
		}
	}
	document := lend(t, pool, mine)
	pool.Release()
	pool.Keep() // too late
	reuse(t)
	fragments["a document, asked afterwards"] = document.Fragment()

	for route, f := range fragments {
		nodes, nodesErr := f.Nodes(Unmetered)
		detached, detachedErr := f.Detached(Unmetered)
		written, appendErr := Append(nil, f, Unmetered)
		_, wrapErr := Wrap(Name{Local: "w"}, f, Unmetered)
		sole, isSole := f.SoleElement()
		for i, err := range []error{f.Err(), f.Pin(), nodesErr, detachedErr, appendErr, wrapErr, sole.Err()} {
			if !errors.Is(err, ErrReleased) {
				t.Errorf("%s, read %d: got %v", route, i, err)
			}
		}
		if nodes != nil || detached.FirstChild != nil || written != nil || isSole || f.String() != "" {
			t.Errorf("%s: something was shown", route)
		}
		if f.IsEmpty() {
			t.Errorf("%s: passes for empty", route)
		}
		for _, text := range f.Leaves() {
			t.Errorf("%s: Leaves gave %q", route, text)
		}
	}
}

func TestAKeptPoolStaysReadable(t *testing.T) {
	pool := new(Pool)
	fragments := routes(t, pool)
	pool.Keep()
	pool.Release()
	reuse(t)
	for route, f := range fragments {
		if got := f.String(); !strings.Contains(got, "mine") || strings.Contains(got, "theirs") {
			t.Errorf("%s: got %q", route, got)
		}
	}
}

func TestWhatIsNotLentOutlivesThePool(t *testing.T) {
	pool := new(Pool)
	detached, err := lend(t, pool, mine).Fragment().Detached(Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	pool.Release()
	parsedLate := lend(t, pool, mine)
	builtLate := wrapped(pool.NewBuilder(Unmetered), func(b *Builder) { b.Text("mine") })
	pool.Release()
	reuse(t)

	if got := Inside(detached).String(); got != mine || detached.FirstChild.ProcInst != nil {
		t.Errorf("detached: got %q", got)
	}
	if got := parsedLate.Fragment().String(); got != mine {
		t.Errorf("parsed after the release: got %q", got)
	}
	if got := builtLate.String(); got != "<w>mine</w>" {
		t.Errorf("built after the release: got %q", got)
	}
}

// barrier is a Meter that holds up its first caller until resume is closed.
type barrier struct {
	once            sync.Once
	reached, resume chan struct{}
}

func (b *barrier) Spend(int) error {
	b.once.Do(func() {
		close(b.reached)
		<-b.resume
	})
	return nil
}

func TestAReadInProgressIsNotDisturbedByRelease(t *testing.T) {
	// Single quotes make the writer walk the nodes, and the size makes it stop at its meter.
	text := "<r>" + strings.Repeat(`<a k='mine'>mine</a>`, meterStep/8) + "</r>"
	want := "<w>" + strings.ReplaceAll(text, "'", `"`) + "</w>"
	for name, read := range map[string]func(Fragment, Meter) string{
		"Append": func(f Fragment, meter Meter) string {
			out, _ := Append(nil, f, meter)
			return string(out)
		},
		"Detached": func(f Fragment, meter Meter) string {
			document, _ := f.Detached(meter)
			return Inside(document).String()
		},
	} {
		pool := new(Pool)
		f, _ := Wrap(Name{Local: "w"}, lend(t, pool, text).Fragment(), Unmetered)
		meter := &barrier{reached: make(chan struct{}), resume: make(chan struct{})}
		result := make(chan string)
		go func() { result <- read(f, meter) }()

		<-meter.reached
		pool.Release()
		reuse(t)
		close(meter.resume)

		if got := <-result; got != want {
			t.Errorf("%s: got %d bytes, want %d", name, len(got), len(want))
		}
		if !errors.Is(f.Err(), ErrReleased) {
			t.Errorf("%s: the fragment can still be read", name)
		}
	}
}

func TestABuilderNeverWritesToRecycledNodes(t *testing.T) {
	pool := new(Pool)
	b := pool.NewBuilder(Unmetered)
	b.Start(Name{Local: "w"})
	open := b.open
	pool.Release()
	if open.Data != "w" {
		t.Error("the open element was recycled")
	}
	b.Leaf("a", "mine")
	b.End()
	if _, err := b.Fragment(); !errors.Is(err, ErrReleased) {
		t.Errorf("got %v", err)
	}
}

func TestFinishedReadsLeaveNoPins(t *testing.T) {
	pool := new(Pool)
	for _, f := range routes(t, pool) {
		_, _ = f.Nodes(Unmetered)
		_, _ = f.Detached(Unmetered)
		_, _ = f.SoleElement()
		_ = f.String()
		for range f.Leaves() {
			break
		}
	}
	if _, err := ParseString("<broken>", Limits{Pool: pool}); err == nil {
		t.Fatal("a broken document was accepted")
	}
	root := lend(t, pool, mine).Root
	pool.Release()
	if root.Data != "" {
		t.Error("the memory was not taken back")
	}
}
