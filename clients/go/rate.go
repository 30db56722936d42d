package idgen

import (
	"math"
	"time"
)

// rate measures recent use, as counts that decay. At a steady rate they equal the use in one window. After a burst
// they equal the burst, so two calls in quick succession are not taken for a million a second.
type rate struct {
	window     time.Duration
	updatedAt  time.Duration
	calls, ids float64
}

// addSince counts single IDs that were taken at unknown times since the last update.
func (r *rate) addSince(now time.Duration, ids int64) {
	left, share := 1.0, 1.0
	if now > r.updatedAt {
		windows := float64(now-r.updatedAt) / float64(r.window+1)
		left, share = math.Exp(-windows), -math.Expm1(-windows)/windows
		r.updatedAt = now
	}
	r.calls = r.calls*left + float64(ids)*share
	r.ids = r.ids*left + float64(ids)*share
}

// addCall counts a call that is made now.
func (r *rate) addCall(ids int64) {
	r.calls++
	r.ids += float64(ids)
}

// perSecond is 0 while one call alone has been made.
func (r *rate) perSecond() float64 {
	return float64(r.expected()) / (r.window + 1).Seconds()
}

// expected is how many IDs the next window will need. One call alone predicts none.
func (r *rate) expected() int64 {
	if r.calls < 1.5 {
		return 0
	}
	return int64(r.ids)
}
