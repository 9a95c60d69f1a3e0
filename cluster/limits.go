package cluster

// A Limit confines a node's process. Zero stands for no limit.
type Limit struct {
	CPUs   float64 // the share of one core's time
	Memory int64   // bytes
}

// A ResourceLimiter is a [Runtime] that has an engine confine the nodes, and so can apply a spec's Limits.
type ResourceLimiter interface {
	Runtime
	// CheckAvailable returns why no run can start on this machine, or nil.
	CheckAvailable() error
}
