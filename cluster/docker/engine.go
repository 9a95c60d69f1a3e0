package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/testcontainers/testcontainers-go"
	testcontainerslog "github.com/testcontainers/testcontainers-go/log"
)

// requestTimeout bounds one request to the engine. It is long, as a busy machine is no reason to give up.
const requestTimeout = 2 * time.Minute

// newRequestContext returns the context of one request. Ctrl-C does not end it: the engine
// would carry on, and what it then made would be missed by the clean-up.
func newRequestContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), requestTimeout)
}

var discardLibraryLog = sync.OnceFunc(func() { testcontainerslog.SetDefault(log.New(io.Discard, "", 0)) })

// CheckAvailable implements [cluster.ResourceLimiter]. Its error is one line.
func (Runtime) CheckAvailable() error {
	engine, err := connectEngine()
	if err != nil {
		return err
	}
	return engine.Close()
}

// connectEngine finds the engine, and makes sure that this binary can run in it.
func connectEngine() (*testcontainers.DockerProvider, error) {
	const instead = ", or use --on udp"
	if runtime.GOOS != "linux" {
		return nil, errors.New("containers run this same binary, so it must be built for Linux; run it there" + instead)
	}
	discardLibraryLog()
	engine, err := testcontainers.NewDockerProvider()
	switch wanted := os.Getenv("DOCKER_HOST"); {
	case err != nil && strings.Contains(err.Error(), "permission denied"):
		return nil, errors.New("this user may not use the Docker engine; join the group docker" + instead)
	case err != nil && wanted == "":
		return nil, errors.New("no Docker engine is running; start one" + instead)
	// The library passes over an engine that does not answer, and takes the next that it finds.
	case err != nil || wanted != "" && engine.Client().DaemonHost() != wanted:
		return nil, fmt.Errorf("no Docker engine is in use at DOCKER_HOST (%s); start one there"+instead, wanted)
	}
	if err := checkBinary(); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}
