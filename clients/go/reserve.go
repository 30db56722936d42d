package idgen

// A SEGMENT's buffer is a reserve: it holds IDs for a whole outage, and they do not age. Instead, the server must have
// confirmed them within MaxAge, unless it does not answer. All of this runs under the buffer's lock.

import "time"

const (
	// A reserve grows by one step in this time, so that a failover's margin covers the steps that it loses.
	stepEvery = time.Second
	// A step holds the IDs that are used in this many seconds, and the server's own allowance.
	stepSeconds = 3
	// A rare caller's rate shows only over this time.
	slowWindow = time.Minute
	textsMax   = 1_000_000
)

// bounds is what id_reserve_bounds says.
type bounds struct {
	epoch                       string
	floor, maxID, sizeMax, step int64
}

type reserve struct {
	bounds
	isOn     bool
	slowRate rate
	grewAt   time.Duration
}

func (b *buffer) perSecond() float64 {
	fast, slow := b.rate.perSecond(), b.reserve.slowRate.perSecond()
	if fast > slow {
		return fast
	}
	return slow
}

// lacking is how many IDs the reserve needs to outlast an outage.
func (b *buffer) lacking() int64 {
	options := &b.namespace.client.options
	size := smaller(int64(b.perSecond()*(options.Outage+options.MaxAge).Seconds()), b.reserve.sizeMax)
	if b.result != resultInt64 {
		size = smaller(size, textsMax)
	}
	return larger(size, int64(options.MinBatch)/2) - b.queue.size()
}

// growth is how many of those it may fetch now.
func (b *buffer) growth(now time.Duration) int64 {
	if now < b.reserve.grewAt+stepEvery {
		return 0
	}
	b.reserve.grewAt = now
	// A reserve that is full is topped up less often than once a step.
	seconds := larger(stepSeconds*time.Second, b.namespace.client.options.MaxAge/2).Seconds()
	return larger(0, smaller(b.lacking(), int64(b.perSecond()*seconds)+b.reserve.step))
}

// confirm drops what the server no longer allows, and lets the rest be used until then.
func (b *buffer) confirm(now bounds, until time.Duration) {
	then := b.reserve.bounds
	b.reserve.bounds, b.reserve.isOn = now, true
	// A text does not show its number.
	if now.epoch != then.epoch || b.result != resultInt64 && (now.floor != then.floor || now.maxID < then.maxID) {
		b.drop(b.queue.dropExpired(never))
	}
	b.drop(b.queue.keepBetween(now.floor, now.maxID))
	b.extend(until)
}

func (b *buffer) extend(until time.Duration) {
	for i := range b.queue {
		b.queue[i].expiresAt = larger(b.queue[i].expiresAt, until)
	}
	b.release(b.serve)
}

// goOnUnconfirmed is for a server that does not answer.
func (b *buffer) goOnUnconfirmed() {
	if client := b.namespace.client; b.reserve.isOn {
		b.extend(client.now() + client.options.MaxAge)
	}
}
