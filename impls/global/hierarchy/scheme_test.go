package hierarchy

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"example.com/squall/node"
)

func newSchemeByName(name string, width int) *scheme {
	switch name {
	case "next":
		return newRevolvingTree(1<<width - 1)
	case "snext":
		return newTournament(1<<width, snext)
	default:
		return newTournament(1<<width, nSnext2)
	}
}

func TestVectors(t *testing.T) {
	var vectors struct {
		Tables []struct {
			Scheme   string
			N, Size  int
			F, CDS   []int
			Messages int `json:"messages_per_step"`
			Steps    int `json:"steps_to_result"`
		}
		Cases []struct {
			Name, Scheme            string
			N, Process, T, Position int
			SendsTo                 *int `json:"sends_to"`
		}
	}
	text, err := os.ReadFile("testdata/revolving.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil || len(vectors.Tables) == 0 || len(vectors.Cases) == 0 {
		t.Fatal(err)
	}
	for _, want := range vectors.Tables {
		s := newSchemeByName(want.Scheme, want.N)
		size, distances, messages := len(s.receiver), map[int]bool{}, 0
		var moves []int
		for x, to := range s.receiver {
			moves = append(moves, s.first+s.getPosition(node.ID(x), 1))
			if to != noReceiver {
				distance := (s.index[to] - s.index[x] + size) % size
				if 2*distance > size {
					distance -= size
				}
				distances[distance], messages = true, messages+1
			}
		}
		if !slices.Equal(moves, want.F) || !slices.Equal(slices.Sorted(maps.Keys(distances)), want.CDS) ||
			size != want.Size || messages != want.Messages || s.stepsToResult != want.Steps {
			t.Errorf("%s on %d nodes: %d messages, %d steps, distances %v, moves %v", want.Scheme, size, messages, s.stepsToResult, distances, moves)
		}
	}
	for _, c := range vectors.Cases {
		s := newSchemeByName(c.Scheme, c.N)
		x := s.getPosition(node.ID(c.Process-s.first), c.T)
		if to := s.receiver[x]; s.first+x != c.Position || (to == noReceiver) != (c.SendsTo == nil) || to != noReceiver && s.first+int(s.getNodeAt(to, c.T)) != *c.SendsTo {
			t.Errorf("%s: at position %d, which sends to position %d", c.Name, s.first+x, s.first+to)
		}
	}
}
