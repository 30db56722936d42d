package idgen

// When a buffer is refilled, and with how many IDs. All but refill run under the buffer's lock.

import (
	"errors"
	"time"
)

// ahead is how many IDs to fetch beyond those that calls are waiting for.
func (b *buffer) ahead() int64 {
	size := b.rate.expected()
	if least := int64(b.namespace.client.options.MinBatch); least > 1 {
		size = larger(size, least)
	}
	return smaller(size, b.aheadMax)
}

func (b *buffer) prefetchIfDue() {
	now := b.namespace.client.now()
	isDue := b.queue.size() <= b.low || now >= b.renewAt
	if isDue && !b.isShort && now >= b.notBefore && (b.ahead() > 0 || b.reserve.isOn) {
		b.startRefill()
	}
}

func (b *buffer) startRefill() {
	if b.isRefilling {
		return
	}
	b.isRefilling = true
	var needed int64
	for _, w := range b.waiters {
		needed += w.size
	}
	size, now := larger(needed, b.ahead()), b.namespace.client.now()
	if b.reserve.isOn {
		// With enough in reserve, the request may be only to confirm it.
		if size = larger(size, needed+b.low) - b.queue.size(); size > 0 {
			size = larger(size, b.ahead())
		}
		size = larger(size, smaller(b.growth(now), b.aheadMax))
	}
	var only *waiter
	if b.isShort {
		// Asking for just what one call lacks reaches the very last ID, and strands none in the buffer.
		only = b.waiters[0]
		size = larger(0, only.size-b.queue.size())
	}
	go b.refill(smaller(size, int64(b.namespace.client.options.MaxBatch)), only, now)
}

// refill fetches size IDs, for the waiter only if that is not nil.
func (b *buffer) refill(size int64, only *waiter, startedAt time.Duration) {
	client := b.namespace.client

	fetched, err := b.namespace.fetch(b.result, size, func(confirmed *bounds, until time.Duration) {
		b.lock()
		defer b.unlock()
		if confirmed != nil {
			b.confirm(*confirmed, until)
		} else if b.reserve.isOn {
			b.dropExpired(never)
			b.reserve.isOn = false
		}
	})

	b.lock()
	defer b.unlock()
	b.isRefilling = false
	switch {
	case err == nil:
		b.queue = append(b.queue, fetched.ids...)
		b.low = fetched.ids.size() / 2
		b.renewAt = fetched.askedAt + client.options.MaxAge/4*3
		b.aheadMax = smaller(2*b.aheadMax, rangeSizeMax)
		if b.reserve.isOn {
			b.low, b.renewAt = b.ahead()/2, fetched.askedAt+client.options.MaxAge/2
			if b.lacking() > b.queue.size()/20 {
				b.renewAt = smaller(b.renewAt, b.reserve.grewAt+stepEvery)
			}
		}
		b.isShort, b.notBefore = false, 0
		b.release(b.serve)
	case errors.Is(err, ErrExhausted):
		b.isShort, b.aheadMax = true, 1
		if only != nil {
			b.fail(err, func(w *waiter) bool { return w.size >= only.size && w.began <= startedAt })
		}
	default:
		b.notBefore = client.now() + client.options.ProbeInterval
		if errors.Is(err, ErrUnavailable) {
			b.goOnUnconfirmed()
		}
		// A refusal may be out of date for a call that began after the request, so that one gets its own.
		isForAll := errors.Is(err, ErrUnavailable) || errors.Is(err, ErrClosed)
		b.fail(err, func(w *waiter) bool { return isForAll || w.began <= startedAt })
	}
	if len(b.waiters) > 0 {
		b.startRefill()
	}
}
