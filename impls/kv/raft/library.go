package raft

import (
	"fmt"
	"strings"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"example.com/squall/node"
)

// The library counts nodes from 1.
func toRaftID(id node.ID) uint64 { return uint64(id) + 1 }
func toNodeID(id uint64) node.ID { return node.ID(id - 1) }

// A message is one of the library's, in its own encoding.
type message struct{ *pb.Message }

func (m message) MarshalBinary() ([]byte, error) { return proto.Marshal(m.Message) }

func (m *message) UnmarshalBinary(data []byte) error {
	m.Message = new(pb.Message)
	return proto.Unmarshal(data, m.Message)
}

// String replaces protobuf's text, which is unstable on purpose.
func (m message) String() string {
	text := fmt.Sprintf("%s{Term:%d", strings.TrimPrefix(m.GetType().String(), "Msg"), m.GetTerm())
	if m.GetIndex() > 0 {
		text += fmt.Sprintf(" Index:%d", m.GetIndex())
	}
	if len(m.GetEntries()) > 0 {
		text += fmt.Sprintf(" Entries:%d", len(m.GetEntries()))
	}
	if m.GetReject() {
		text += " Reject"
	}
	return text + "}"
}

// panicOnError and must stop the node on an error that a correct replica never meets. The host reports the panic.
func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	panicOnError(err)
	return value
}

// A logger sends the library's log to the node's.
type logger struct{ env node.Env }

func (l logger) Debug(...any)                     {}
func (l logger) Debugf(string, ...any)            {}
func (l logger) Info(v ...any)                    { l.env.Logf("%s", fmt.Sprint(v...)) }
func (l logger) Infof(format string, v ...any)    { l.env.Logf(format, v...) }
func (l logger) Warning(v ...any)                 { l.Info(v...) }
func (l logger) Warningf(format string, v ...any) { l.Infof(format, v...) }
func (l logger) Error(v ...any)                   { l.Info(v...) }
func (l logger) Errorf(format string, v ...any)   { l.Infof(format, v...) }
func (l logger) Fatal(v ...any)                   { l.Panic(v...) }
func (l logger) Fatalf(format string, v ...any)   { l.Panicf(format, v...) }
func (l logger) Panic(v ...any)                   { panic(fmt.Sprint(v...)) }
func (l logger) Panicf(format string, v ...any)   { panic(fmt.Sprintf(format, v...)) }
