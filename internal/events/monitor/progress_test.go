package monitor

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/events/rules"
)

func TestAMarkWaitsForPostsThatAreBeingStored(t *testing.T) {
	var p progress
	p.beginPost(at(1))
	p.beginPost(at(2))
	wantEqual(t, "with two", p.through(at(3)), at(1))
	p.endPost(at(1), postKey{1}, nil, at(3))
	wantEqual(t, "with one", p.through(at(4)), at(2))
	p.endPost(at(2), postKey{2}, nil, at(4))
	wantEqual(t, "with none", p.through(at(5)), at(5))
}

func TestMarksStandStillAfterAFailureButNotForEver(t *testing.T) {
	p := progress{said: at(0)}
	p.fail(at(100))
	wantEqual(t, "soon after", p.through(at(104)), at(0))
	wantEqual(t, "later", p.through(at(105)), at(105))

	second := 200
	for ; p.through(at(second)).Before(at(200)) || second == 200; second++ {
		p.fail(at(second))
		p.say(p.through(at(second)), at(second))
		if second > 300 {
			t.Fatal("they stand still for ever")
		}
	}
	wantEqual(t, "while NATS keeps failing", at(second).Sub(at(201)), longestSettling)
}

func TestAFailedPostIsAGapUnlessItIsSentAgain(t *testing.T) {
	p := progress{said: at(0)}
	for i, kind := range []string{"again", "lost"} {
		p.beginPost(at(1))
		p.endPost(at(1), postKey{byte(i)}, &rules.Gap{From: at(1), To: at(1), Types: []string{kind}}, at(3))
	}
	wantEqual(t, "while they may come again", p.through(at(4)), at(0))
	p.beginPost(at(5))
	p.endPost(at(5), postKey{0}, nil, at(5))

	wantEqual(t, "afterwards", p.through(at(9)), at(9))
	if gaps := p.takeGaps(); len(gaps) != 1 || !slices.Equal(gaps[0].Types, []string{"lost"}) {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestUnsaidGapsAreBoundedAndCoverEveryLoss(t *testing.T) {
	var p progress
	for i := range 100 {
		p.lose(rules.Gap{From: at(10 * i), To: at(10 * i)})
	}
	gaps := p.takeGaps()
	wantEqual(t, "gaps", len(gaps), maxUnsaidGaps)
	wantEqual(t, "the first ends", gaps[0].To, at(0))
	wantEqual(t, "the last starts", gaps[maxUnsaidGaps-1].From, at(10*(maxUnsaidGaps-1)))
	wantEqual(t, "the last ends", gaps[maxUnsaidGaps-1].To, at(990))
}
