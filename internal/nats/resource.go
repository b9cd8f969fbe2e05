package nats

import (
	"context"
	"sync/atomic"
	"time"
)

// resource is something in NATS, such as a stream or a bucket. It is made when it is first
// needed, and looked for again after a failure, in case the cluster has lost it.
type resource[T any] struct {
	broker *Broker
	// open finds or makes it. Several goroutines may do so at once.
	open   func(context.Context, *client) (T, error)
	cached atomic.Pointer[T]
}

// use opens the resource if need be, and then gives the work a bounded time with it.
func (r *resource[T]) use(ctx context.Context, limit time.Duration, work func(context.Context, T) error) error {
	handle, err := r.get(ctx)
	if err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = work(bounded, handle)
	// If it was the caller that gave up, nothing is wrong with the resource.
	if err != nil && ctx.Err() == nil {
		r.invalidate()
	}
	return explain(err)
}

// get returns the cached handle, or else opens the resource.
func (r *resource[T]) get(ctx context.Context) (T, error) {
	var none T
	c, err := r.broker.connected(ctx)
	if err != nil {
		return none, err
	}
	if handle := r.cached.Load(); handle != nil {
		return *handle, nil
	}

	opening, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	handle, err := r.open(opening, c)
	if err != nil {
		return none, explain(err)
	}
	r.cached.Store(&handle)
	return handle, nil
}

func (r *resource[T]) isOpen() bool { return r.cached.Load() != nil }

// invalidate has the next use open the resource again.
func (r *resource[T]) invalidate() { r.cached.Store(nil) }
