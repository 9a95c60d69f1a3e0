package udp

import (
	"sync"
	"time"
)

// A clock tells a run's time, and can be stopped. The zero clock stands at 0.
type clock struct {
	mutex     sync.Mutex
	epoch     time.Time // when it would have shown 0; zero while it stands
	stoppedAt time.Duration
}

func (c *clock) now() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.epoch.IsZero() {
		return c.stoppedAt
	}
	return time.Since(c.epoch)
}

func (c *clock) start() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.epoch = time.Now().Add(-c.stoppedAt)
}

func (c *clock) stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stoppedAt, c.epoch = time.Since(c.epoch), time.Time{}
}

// buildSyncRequest returns the order that makes a nodeProcess's clock agree with this one.
func (c *clock) buildSyncRequest() controlRequest {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return controlRequest{Epoch: c.epoch, Hold: c.epoch.IsZero()}
}
