package main

// A set keeps its elements in the order in which it got them.
type set struct {
	elements []int
	has      map[int]bool
}

func newSet() *set { return &set{[]int{}, map[int]bool{}} }

func (s *set) add(element int) (isNew bool) {
	isNew = !s.has[element]
	if isNew {
		s.elements, s.has[element] = append(s.elements, element), true
	}
	return isNew
}

func broadcast(n *Node) {
	s := newSet()
	tell := gossip(n, s.add)
	On(n, "topology", func(m Message, _ struct{}) { n.Reply(m, Fields{}) }) // a star is quicker than any that is offered
	On(n, "broadcast", func(m Message, body struct{ Message int }) { tell(body.Message); n.Reply(m, Fields{}) })
	On(n, "read", func(m Message, _ struct{}) { n.Reply(m, Fields{"messages": s.elements}) })
}

func gSet(n *Node) {
	s := newSet()
	tell := gossip(n, s.add)
	On(n, "add", func(m Message, body struct{ Element int }) { tell(body.Element); n.Reply(m, Fields{}) })
	On(n, "read", func(m Message, _ struct{}) { n.Reply(m, Fields{"value": s.elements}) })
}
