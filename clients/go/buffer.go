package idgen

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const never = time.Duration(math.MaxInt64)

// cursor is the run that calls take from without a lock. Only taken ever changes.
type cursor struct {
	run
	// A call that takes this index or a later one starts a prefetch, unless it is earlier than notBefore.
	lowIndex  int64
	notBefore time.Duration
	// So does any call from this time on.
	renewAt time.Duration

	_     [64]byte // keeps the fields above out of the cache line that every call writes
	taken atomic.Int64
	_     [56]byte
}

// waiter is a call that the buffer could not serve at once.
type waiter struct {
	size  int64
	began time.Duration
	done  chan struct{}
	ids   runs
	err   error
}

// buffer holds the IDs of one namespace in one result type.
//
// The mutex guards all below it. Between lock and unlock the cursor is closed and its IDs are back in the queue, so
// the code there sees every ID, and no call can take one. At most one refill runs at a time.
type buffer struct {
	namespace *namespace
	result    result
	cursor    atomic.Pointer[cursor]

	mutex       sync.Mutex
	queue       runs
	waiters     []*waiter
	rate        rate
	reserve     reserve
	isRefilling bool
	isShort     bool  // the last request was for more than remains
	aheadMax    int64 // bounds what is fetched ahead of need; it doubles with each success
	low         int64 // a prefetch is due when no more IDs than this are left
	renewAt     time.Duration
	notBefore   time.Duration
}

// takeOne is the quick path. It returns nil if the caller must use take.
func (b *buffer) takeOne(began time.Duration) (*run, int64) {
	c := b.cursor.Load()
	if c == nil || began > c.expiresAt {
		return nil, 0
	}
	index := c.taken.Add(1) - 1
	if index >= c.size {
		return nil, 0
	}
	// Whoever holds the mutex will publish a new cursor, and a later call then looks again.
	if (index >= c.lowIndex || began >= c.renewAt) && began >= c.notBefore && b.mutex.TryLock() {
		b.closeCursor()
		b.prefetchIfDue()
		b.unlock()
	}
	return &c.run, index
}

// take returns size IDs or none, and waits for a refill if it must.
func (b *buffer) take(ctx context.Context, began time.Duration, size int64) (runs, error) {
	b.mutex.Lock()
	// Another call may have opened the next run. Closing that would send every other call here too.
	if size == 1 {
		if r, index := b.takeOne(began); r != nil {
			b.mutex.Unlock()
			return runs{r.slice(index, index+1)}, nil
		}
	}
	b.closeCursor()
	w := &waiter{size: size, began: began, done: make(chan struct{})}
	refusal := b.namespace.breaker.check()
	if refusal != nil {
		b.goOnUnconfirmed()
	}
	if b.serve(w) {
		b.addCall(size)
		b.prefetchIfDue()
		b.unlock()
		return w.ids, nil
	}
	if refusal != nil {
		b.unlock()
		return nil, refusal
	}
	b.namespace.counts.waits.Add(1)
	b.waiters = append(b.waiters, w)
	b.addCall(size)
	b.startRefill()
	b.unlock()

	// A call that the reserve could serve does not wait long for a silent server.
	patience := time.AfterFunc(smaller(b.namespace.client.options.MaxAge/4, time.Second), func() {
		b.lock()
		defer b.unlock()
		b.goOnUnconfirmed()
	})
	defer patience.Stop()
	select {
	case <-w.done:
	case <-ctx.Done():
		b.lock()
		b.fail(ctx.Err(), func(other *waiter) bool { return other == w })
		b.unlock()
	}
	return w.ids, w.err
}

func (b *buffer) lock() {
	b.mutex.Lock()
	b.closeCursor()
}

func (b *buffer) closeCursor() {
	var taken int64
	if c := b.cursor.Swap(nil); c != nil {
		// A call that still holds the cursor now gets an index past its end.
		taken = smaller(c.taken.Swap(c.size), c.size)
		if taken < c.size {
			b.queue = append(runs{c.slice(taken, c.size)}, b.queue...)
		}
	}
	b.namespace.counts.issued.Add(taken)
	now := b.namespace.client.now()
	b.rate.addSince(now, taken)
	b.reserve.slowRate.addSince(now, taken)
}

func (b *buffer) addCall(size int64) {
	b.rate.addCall(size)
	b.reserve.slowRate.addCall(size)
}

func (b *buffer) unlock() {
	defer b.mutex.Unlock()
	if b.namespace.client.life.Err() != nil {
		b.dropExpired(never)
	}
	if len(b.queue) == 0 {
		return
	}
	c := &cursor{lowIndex: b.queue.size() - b.low - 1, notBefore: b.notBefore, renewAt: b.renewAt}
	if b.isRefilling || b.isShort {
		c.notBefore = never
	}
	c.run = b.queue.take(b.queue[0].size)[0]
	b.cursor.Store(c)
}

func (b *buffer) dropExpired(began time.Duration) {
	// A reserve waits to be confirmed.
	if !b.reserve.isOn || began == never {
		b.drop(b.queue.dropExpired(began))
	}
}

func (b *buffer) drop(count int64) { b.namespace.counts.discarded.Add(count) }

// serve gives the waiter its IDs, if there are enough.
func (b *buffer) serve(w *waiter) bool {
	b.dropExpired(w.began)
	if b.queue.size() < w.size || w.began > b.queue[0].expiresAt {
		return false
	}
	w.ids = b.queue.take(w.size)
	b.namespace.counts.issued.Add(w.size)
	return true
}

// release wakes the waiters for which isDone holds, in their order.
func (b *buffer) release(isDone func(*waiter) bool) {
	var left []*waiter
	for _, w := range b.waiters {
		if isDone(w) {
			close(w.done)
		} else {
			left = append(left, w)
		}
	}
	b.waiters = left
}

func (b *buffer) fail(err error, applies func(*waiter) bool) {
	b.release(func(w *waiter) bool {
		if applies(w) {
			w.err = err
		}
		return w.err != nil
	})
}

// discard empties the buffer.
func (b *buffer) discard() {
	b.lock()
	defer b.unlock()
	b.dropExpired(never)
	b.reserve.isOn = false
}

// size is how many IDs it holds, and how long they last at the recent rate.
func (b *buffer) size() (count int64, lasts time.Duration) {
	b.lock()
	defer b.unlock()
	b.dropExpired(b.namespace.client.now())
	count = b.queue.size()
	if perSecond := b.perSecond(); perSecond > 0 {
		lasts = time.Duration(math.Min(float64(count)/perSecond, durationMax.Seconds()) * float64(time.Second))
	}
	if !b.reserve.isOn {
		lasts = smaller(lasts, b.namespace.client.options.MaxAge)
	}
	return count, lasts
}

func smaller[T ~int64](a, b T) T {
	if a < b {
		return a
	}
	return b
}

func larger[T ~int64](a, b T) T {
	if a > b {
		return a
	}
	return b
}
