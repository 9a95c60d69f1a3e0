package etcd

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/node"
)

const library, version = "go.etcd.io/raft/v3", "v3.6.0"

// checkVersion keeps a change to go.mod from quietly putting another library under test.
// A test binary's build information lists no modules, so a test asks the go command.
var checkVersion = sync.OnceValue(func() error {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	for _, module := range build.Deps {
		if linked := cmp.Or(module.Replace, module).Version; module.Path == library && linked != version {
			return fmt.Errorf("this example is about %s %s, and is linked with %q", library, version, linked)
		}
	}
	return nil
})

// The library counts members from 1.
func raftID(id node.ID) uint64 { return uint64(id) + 1 }
func nodeID(id uint64) node.ID { return node.ID(id - 1) }

// A message is one of the library's, in its own encoding.
type message struct{ pb.Message }

func (m message) MarshalBinary() ([]byte, error)     { return m.Marshal() }
func (m *message) UnmarshalBinary(data []byte) error { return m.Unmarshal(data) }

// String gives what a story needs: the type, and the term or the read that it is about.
func (m message) String() string {
	kind, context := strings.TrimPrefix(m.Type.String(), "Msg"), m.Context
	if m.Type == pb.MsgReadIndex || m.Type == pb.MsgReadIndexResp {
		context = m.Entries[0].Data
	}
	if len(context) > 0 {
		return fmt.Sprintf("%s(%s)", kind, context)
	}
	return fmt.Sprintf("%s{Term:%d}", kind, m.Term)
}

// A logWriter passes the library's log to the node's.
type logWriter struct{ env node.Env }

func (w logWriter) Write(line []byte) (int, error) {
	w.env.Logf("%s", line[:len(line)-1])
	return len(line), nil
}

// check stops the node on an error that a correct member never meets. The host reports the panic.
func check(err error) {
	if err != nil {
		panic(err)
	}
}
