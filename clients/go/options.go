package idgen

import (
	"fmt"
	"os"
	"time"
)

// Options tune a Client. A field that is zero takes its default. For namespaces that need other options, make a second
// Client on the same *sql.DB.
//
// A request is for as many IDs as were recently used in a quarter of MaxAge. The next starts when half of them are left,
// or at three quarters of their age. A namespace that is rarely called is not prefetched, unless MinBatch is raised.
type Options struct {
	// Outage is how long the client should go on without the database. It sizes each SEGMENT's reserve by the measured
	// rate, and each lease, up to 15 minutes. The default is 5 minutes. Up to MaxAge, it turns reserves off.
	Outage time.Duration
	// Local names the SNOWFLAKE namespaces whose numbers are made in this process, under a lease. Without one, they
	// are fetched like any others.
	Local []Namespace
	// Holder names this process in its leases. The default is the host's name and the process ID.
	Holder string
	// MaxAge is how long the client takes to follow a change on a server that answers. It is also how long after its
	// request an ID may be handed out, unless that is in a reserve. The default is 10 s.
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
	rangeSizeMax   = 1_000_000_000 // the limit of id_reserve
	listSizeMax    = 100_000       // bounds a buffer's memory, and the time that one request takes
	holderBytesMax = 128
	durationMax    = 365 * 24 * time.Hour
)

func (o Options) withDefaults() (Options, error) {
	if o.Holder == "" {
		host, _ := os.Hostname()
		o.Holder = fmt.Sprintf("%.100s:%d", host, os.Getpid())
	}
	if len(o.Holder) > holderBytesMax {
		return o, errorf(ErrInvalid, "Holder has over %d bytes", holderBytesMax)
	}
	for _, err := range []error{
		setDefault("Outage", &o.Outage, 5*time.Minute, durationMax),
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
