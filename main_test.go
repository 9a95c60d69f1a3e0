package squall_test

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}
