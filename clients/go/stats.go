package idgen

import "sync/atomic"

// Stats describes a client's use of one namespace. All but Buffered and IsBreakerOpen only ever rise.
type Stats struct {
	Issued        int64 // IDs returned to callers
	Discarded     int64 // IDs that were buffered and will never be used
	Buffered      int64 // IDs in memory now
	Waits         int64 // times that a call waited for the server
	Failed        int64 // calls that returned an error
	Requests      int64 // attempts to get IDs from the server
	Retries       int64 // those that followed a failed one
	IsBreakerOpen bool
}

type counts struct{ issued, discarded, waits, failed, requests, retries atomic.Int64 }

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
	// This comes first, as it also adds what the quick path has issued to the counts.
	for i := range n.buffers {
		buffered += n.buffers[i].size()
	}
	return Stats{
		Issued:        n.counts.issued.Load(),
		Discarded:     n.counts.discarded.Load(),
		Buffered:      buffered,
		Waits:         n.counts.waits.Load(),
		Failed:        n.counts.failed.Load(),
		Requests:      n.counts.requests.Load(),
		Retries:       n.counts.retries.Load(),
		IsBreakerOpen: n.breaker.opened(),
	}
}
