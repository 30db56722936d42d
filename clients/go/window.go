package idgen

// Making snowflakes within a lease's window. Time is the server's clock at a grant, plus the monotonic clock since.

import (
	"math"
	"sync/atomic"
	"time"
)

// grant is what id_lease says.
type grant struct {
	token                                             string
	epochMs, tickMs                                   int64
	timeShift, sequenceShift, sequenceBits, shardBits uint
	node                                              int64 // the datacenter's and the worker's bits
	fromMs, untilMs                                   int64
	clockUs                                           int64 // the server's, as it answered
}

// counter lasts through all the renewals of a lease.
type counter struct {
	_      [64]byte
	last   atomic.Int64 // the last tick, and below it the last sequence number
	issued atomic.Int64 // in the ticks before it
	_      [48]byte
}

const (
	unused = -1
	sealed = math.MaxInt64
)

// window never changes. A renewal makes another.
type window struct {
	grant
	*counter
	offset              time.Duration // from the client's clock to the time since the epoch
	fromTick, untilTick int64
}

// newWindow takes the client's clock from after the reply, so that its time is never ahead of the server's.
func newWindow(g grant, now time.Duration, earlier *window) *window {
	w := &window{grant: g, offset: time.Duration(g.clockUs-1000*g.epochMs)*time.Microsecond - now}
	w.fromTick, w.untilTick = (g.fromMs-g.epochMs+g.tickMs-1)/g.tickMs, (g.untilMs-g.epochMs)/g.tickMs
	if earlier != nil && earlier.token == g.token {
		// The server's clock may have stepped back.
		w.counter, w.offset = earlier.counter, larger(w.offset, earlier.offset)
	} else {
		w.counter = new(counter)
		w.last.Store(unused)
	}
	return w
}

// firstSequence differs by tick, or a quiet process would put every ID into one shard of a table.
func (w *window) firstSequence(tick int64) int64 {
	if w.sequenceShift != 0 || w.sequenceBits < 8 {
		return 0
	}
	return int64(uint64(tick) * 0x9e3779b97f4a7c15 >> 58)
}

// next returns an ID, or else how long to wait for one: never, once the window has ended.
func (w *window) next(now time.Duration) (id int64, wait time.Duration) {
	bits, mask := w.sequenceBits&63, int64(1)<<(w.sequenceBits&63)-1
	tick := int64((now + w.offset) / time.Millisecond)
	if w.tickMs != 1 {
		tick /= w.tickMs
	}
	for tick < w.untilTick {
		last := w.last.Load()
		next, lastTick := last+1, last>>bits
		switch {
		case last == sealed:
			return 0, never
		case tick < w.fromTick:
			return 0, w.startOf(w.fromTick) - now
		case tick > lastTick:
			next = tick<<bits | w.firstSequence(tick)
		case last&mask == mask:
			return 0, w.startOf(lastTick+1) - now
		}
		if w.last.CompareAndSwap(last, next) {
			if tick > lastTick {
				w.issued.Add(w.countOf(last))
			}
			return next>>bits<<(w.timeShift&63) | w.node | next&mask<<(w.sequenceShift&63), 0
		}
	}
	return 0, never
}

// startOf is by the client's clock.
func (w *window) startOf(tick int64) time.Duration {
	return time.Duration(tick*w.tickMs)*time.Millisecond - w.offset
}

// countOf is how many IDs the tick of that counter value has given.
func (w *window) countOf(last int64) int64 {
	if last == unused || last == sealed {
		return 0
	}
	return last&(1<<w.sequenceBits-1) - w.firstSequence(last>>w.sequenceBits) + 1
}

// seal ends the lease's use, and returns the time of its last ID and the count of them all.
func (w *window) seal() (lastUsedMs, issued int64) {
	last := w.last.Swap(sealed)
	return w.epochMs + last>>w.sequenceBits*w.tickMs, w.issued.Load() + w.countOf(last)
}
