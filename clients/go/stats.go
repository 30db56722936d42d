package idgen

import (
	"sync/atomic"
	"time"
)

// Stats describes a client's use of one namespace. All but Buffered, TimeLeft and IsBreakerOpen only ever rise.
type Stats struct {
	Issued        int64         // IDs returned to callers
	Discarded     int64         // IDs that were buffered and will never be used
	Buffered      int64         // IDs in memory now
	Waits         int64         // times that a call waited for the server
	Failed        int64         // calls that returned an error
	Requests      int64         // attempts to get IDs from the server
	Retries       int64         // those that followed a failed one
	Refills       int64         // those that brought IDs to a buffer
	Renewals      int64         // leases that were granted or renewed
	TimeLeft      time.Duration // how long it could go on without the database, at the recent rate
	IsBreakerOpen bool
}

type counts struct{ issued, discarded, waits, failed, requests, retries, refills, renewals atomic.Int64 }

// Stats returns the counts of each namespace. Calls with unknown names are counted together, under the empty name.
func (c *Client) Stats() map[Namespace]Stats {
	all := map[Namespace]Stats{}
	if failed := c.unknown.Load(); failed > 0 {
		all[""] = Stats{Failed: failed}
	}
	c.namespaces.Range(func(ns, n any) bool {
		all[ns.(Namespace)] = n.(*namespace).stats()
		return true
	})
	return all
}

func (n *namespace) stats() Stats {
	var buffered int64
	var timeLeft time.Duration
	// This comes first, as it also adds what the quick path has issued to the counts.
	for i := range n.buffers {
		count, lasts := n.buffers[i].size()
		if buffered += count; lasts > 0 && (timeLeft == 0 || lasts < timeLeft) {
			timeLeft = lasts
		}
	}
	stats := Stats{
		Issued:        n.counts.issued.Load(),
		Discarded:     n.counts.discarded.Load(),
		Buffered:      buffered,
		Waits:         n.counts.waits.Load(),
		Failed:        n.counts.failed.Load(),
		Requests:      n.counts.requests.Load(),
		Retries:       n.counts.retries.Load(),
		Refills:       n.counts.refills.Load(),
		Renewals:      n.counts.renewals.Load(),
		TimeLeft:      timeLeft,
		IsBreakerOpen: n.breaker.opened(),
	}
	if n.local != nil {
		n.local.addTo(&stats)
	}
	return stats
}
