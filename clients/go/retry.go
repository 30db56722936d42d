package idgen

import (
	"context"
	"errors"
	"math/rand"
	"time"
)

const (
	pauseMin = 20 * time.Millisecond
	pauseMax = 500 * time.Millisecond
)

// retry repeats work while the server is unavailable, for RetryFor. That is safe: a lost reply is only a gap.
func retry[T any](ctx context.Context, n *namespace, work func(context.Context) (T, error)) (T, error) {
	var none T
	client, giveUpAt := n.client, never
	for pause := pauseMin; ; pause = smaller(2*pause, pauseMax) {
		report, err := n.breaker.admit()
		if err != nil {
			return none, err
		}
		n.counts.requests.Add(1)
		// The attempt outlives a caller that leaves, or calls with short deadlines would never open the breaker.
		value, err := await(ctx, func() (T, error) {
			value, err := attempt(client, work)
			report(err)
			if isRefusal(err) {
				n.discard()
			}
			return value, err
		})
		if !errors.Is(err, ErrUnavailable) || n.breaker.opened() {
			return value, err
		}
		// Other requests may succeed and keep the breaker closed, so each also has a limit of its own.
		giveUpAt = smaller(giveUpAt, client.now()+client.options.RetryFor)
		if client.now() >= giveUpAt {
			return none, err
		}
		timer := time.NewTimer(pause/2 + time.Duration(rand.Int63n(int64(pause/2))))
		select {
		case <-timer.C:
			n.counts.retries.Add(1)
		case <-ctx.Done():
			timer.Stop()
			return none, ctx.Err()
		}
	}
}

func attempt[T any](client *Client, work func(context.Context) (T, error)) (value T, err error) {
	if client.life.Err() != nil {
		return value, ErrClosed
	}
	ctx, cancel := context.WithTimeout(client.life, client.options.RequestTimeout)
	defer cancel()
	value, err = await(ctx, func() (T, error) { return work(ctx) })
	switch {
	case err == nil || ctx.Err() == nil:
		return value, classify(err)
	case client.life.Err() != nil:
		return value, ErrClosed
	default:
		// Not the context's error, which a caller would take for that of its own.
		return value, errorf(ErrUnavailable, "no reply within %v", client.options.RequestTimeout)
	}
}

// await returns when work does or ctx ends. A driver may ignore its context while the server is silent.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			// The program could not recover from a driver's panic in this goroutine.
			if cause := recover(); cause != nil {
				err = errorf(ErrUnavailable, "the request panicked: %v", cause)
			}
			done <- err
		}()
		value, err = work()
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
