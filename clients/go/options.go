package idgen

import (
	"time"
)

// Options tune a Client. A field that is zero takes its default. For namespaces that need other options, make a second
// Client on the same *sql.DB.
//
// A request is for as many IDs as were recently used in a quarter of MaxAge. The next starts when half of them are left,
// or at three quarters of their age. A namespace that is rarely called is not prefetched, unless MinBatch is raised.
type Options struct {
	// MaxAge is how long after its request an ID may be handed out. The default is 10 s.
	MaxAge time.Duration
	// MinBatch is the fewest IDs in a request that fills a buffer, while that many remain. The default is 1.
	MinBatch int
	// MaxBatch is the most IDs in such a request. The default is 1,000,000, and the greatest 10^9. Only a SEGMENT's
	// numbers, which come as ranges, are fetched more than 100,000 at a time.
	MaxBatch int
	// RequestTimeout is how long one attempt may take. The default is 10 s. Keep it above id_gen.wait_timeout, and
	// above the time that the largest batch takes.
	RequestTimeout time.Duration
	// RetryFor is how long a namespace's requests may fail before its circuit breaker opens. The default is 3 s.
	// Until then, they are retried after random pauses that double from 20 ms at most to 500 ms at most.
	RetryFor time.Duration
	// ProbeInterval is the pause between the probes of an open circuit breaker. The default is 1 s. A probe is one
	// attempt, by a call or a prefetch. Any answer but "unavailable" closes the breaker.
	ProbeInterval time.Duration
}

const (
	rangeSizeMax = 1_000_000_000 // the limit of id_reserve
	listSizeMax  = 100_000       // bounds a buffer's memory, and the time that one request takes
	durationMax  = 365 * 24 * time.Hour
)

func (o Options) withDefaults() (Options, error) {
	for _, err := range []error{
		setDefault("MaxAge", &o.MaxAge, 10*time.Second, durationMax),
		setDefault("MaxBatch", &o.MaxBatch, 1_000_000, rangeSizeMax),
		setDefault("MinBatch", &o.MinBatch, 1, rangeSizeMax),
		setDefault("RequestTimeout", &o.RequestTimeout, 10*time.Second, durationMax),
		setDefault("RetryFor", &o.RetryFor, 3*time.Second, durationMax),
		setDefault("ProbeInterval", &o.ProbeInterval, time.Second, durationMax),
	} {
		if err != nil {
			return o, err
		}
	}
	if o.MinBatch > o.MaxBatch {
		return o, errorf(ErrInvalid, "MinBatch %d is above MaxBatch %d", o.MinBatch, o.MaxBatch)
	}
	return o, nil
}

func setDefault[T int | time.Duration](name string, field *T, fallback, greatest T) error {
	if *field < 0 || *field > greatest {
		return errorf(ErrInvalid, "%s is %v, and must be from 0 to %v", name, *field, greatest)
	}
	if *field == 0 {
		*field = fallback
	}
	return nil
}
