package cluster

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/node"
)

func TestEventQueueIsStable(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var agenda EventQueue
	var waiting []Input
	for i := range 20_000 {
		if random.IntN(2) == 0 || len(waiting) == 0 {
			in := Input{Due: time.Duration(random.IntN(20)), From: node.ID(i)}
			agenda.Push(&in)
			waiting = append(waiting, in)
			continue
		}
		slices.SortStableFunc(waiting, func(a, b Input) int { return cmp.Compare(a.Due, b.Due) })
		if random.IntN(2) == 0 {
			if due, ok := agenda.PeekDue(); !ok || due != waiting[0].Due {
				t.Fatalf("next is %v, %v; want %v", due, ok, waiting[0].Due)
			}
		}
		var got Input
		agenda.Pop(&got)
		if got.From != waiting[0].From {
			t.Fatalf("got %+v, want %+v", got, waiting[0])
		}
		waiting = waiting[1:]
		if len(waiting) == 0 {
			if due, ok := agenda.PeekDue(); ok {
				t.Fatalf("an empty agenda has something due at %v", due)
			}
		}
	}
}

func FuzzStepText(f *testing.F) {
	for _, line := range []string{`0s n0#1 boot`, `1.5ms n2#7 recv c0#3.1 lag=20ns digest=ff`, `2m3s c1#9 timer "a \"b\" digest=1"`, `1us n1#0 crash`} {
		if new(Step).UnmarshalText([]byte(line)) != nil {
			f.Fatalf("%s is refused", line)
		}
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var step, again Step
		if step.UnmarshalText([]byte(line)) != nil {
			return
		}
		text, _ := step.MarshalText()
		if err := again.UnmarshalText(text); err != nil || again != step {
			t.Fatalf("%q came back as %+v: %v", text, again, err)
		}
	})
}

type (
	plain struct {
		Numbers map[string][]int
		Text    string
		When    time.Time
	}
	frame  struct{ Parcel node.Parcel }
	vote   int
	hidden struct{ Inner []struct{ secret int } }
	active struct{ Call func() }
	own    struct{ text string }
)

func (o own) MarshalBinary() ([]byte, error) { return []byte(o.text), nil }

func (o *own) UnmarshalBinary(data []byte) error {
	o.text = string(data)
	return nil
}

func TestMessagesArriveIntactOrAreRefused(t *testing.T) {
	codec, err := NewCodec([]node.Message{plain{}, frame{}, vote(0), own{}})
	if err != nil {
		t.Fatal(err)
	}
	large := plain{Numbers: map[string][]int{"many": make([]int, 200_000), "none": nil}, Text: "\xff", When: time.Unix(1, 2).UTC()}
	for _, inner := range []node.Message{large, vote(-1), own{"x"}} {
		for _, m := range []node.Message{inner, frame{node.Parcel{Label: node.Label{Step: 3}, Body: inner}}} {
			data, err := codec.Encode(m)
			got, decodeErr := codec.Decode(data)
			if err != nil || decodeErr != nil || !reflect.DeepEqual(got, m) {
				t.Errorf("a %T with a %T came back changed: %v %v", m, inner, err, decodeErr)
			}
		}
	}
	if _, err := codec.Encode(own{strings.Repeat("x", MaxMessageSize+1)}); err == nil {
		t.Error("a message over the limit was encoded")
	}
	for want, m := range map[string]node.Message{
		"secret": hidden{Inner: []struct{ secret int }{{secret: 1}}}, "cannot be sent": active{}, "not a pointer": &plain{}, "named type": 3,
	} {
		if _, err := NewCodec([]node.Message{m}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want %q", m, err, want)
		}
	}
}
