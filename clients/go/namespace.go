package idgen

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// errAudited sends the calls that wait for a buffer to the server, each by itself.
var errAudited = errorf(ErrInvalid, "an audited namespace has no buffer")

// namespace is all that a client keeps for one name.
type namespace struct {
	client       *Client
	name         Namespace
	buffers      [resultCount]buffer
	local        *local // nil unless Options.Local names it
	breaker      breaker
	counts       counts
	isKnown      atomic.Bool  // the server has described it
	auditedUntil atomic.Int64 // until this reading of the clock, calls pass the buffers by
}

func newNamespace(client *Client, name Namespace) *namespace {
	n := &namespace{client: client, name: name, breaker: breaker{now: client.now, options: &client.options}}
	for i := range n.buffers {
		b := &n.buffers[i]
		b.namespace, b.result, b.aheadMax = n, result(i), rangeSizeMax
		// A buffer then holds up to 3/8 of MaxAge, so the rate can halve and no ID expires.
		b.rate.window, b.reserve.slowRate.window = client.options.MaxAge/4, slowWindow
	}
	return n
}

// take serves a call that the quick path could not. A batch of one is logged as a batch, and so is told apart.
func (n *namespace) take(ctx context.Context, began time.Duration, as result, size int64, isBatch bool) (runs, error) {
	fits := size <= smaller(int64(n.client.options.MaxBatch), listSizeMax)
	if fits && int64(began) >= n.auditedUntil.Load() {
		if ids, err := n.buffers[as].take(ctx, began, size); !errors.Is(err, errAudited) {
			return ids, err
		}
	}
	n.counts.waits.Add(1)
	ids, err := retry(ctx, n, func(ctx context.Context) (ids runs, err error) {
		if !isBatch {
			ids, err = n.client.server.next(ctx, n.name, as)
		} else if _, err = n.describe(ctx); err == nil {
			ids, err = n.client.server.batch(ctx, n.name, as, size)
		}
		return ids, n.explain(ctx, err)
	})
	if err != nil {
		return nil, err
	}
	n.counts.issued.Add(size)
	return ids, nil
}

type fetched struct {
	ids     runs
	askedAt time.Duration
}

// fetch gets up to size IDs for a buffer. It first reports the bounds of a reserve, or nil if there is to be none.
func (n *namespace) fetch(as result, size int64, report func(*bounds, time.Duration)) (fetched, error) {
	client := n.client
	reply, err := retry(client.life, n, func(ctx context.Context) (fetched, error) {
		// The clock is read first and the period next, so that any delay makes the IDs expire early, and never late.
		askedAt := client.now()
		described, err := n.describe(ctx)
		if err != nil {
			return fetched{}, err
		}
		if described.isAudited {
			n.auditedUntil.Store(int64(askedAt + client.options.MaxAge))
			n.discard()
			return fetched{}, errAudited
		}
		var confirmed *bounds
		if described.generator == "SEGMENT" && described.periodLeft == never && client.options.Outage > client.options.MaxAge {
			// It may have become a SNOWFLAKE since it was described.
			if confirmed, err = client.server.bounds(ctx, n.name); err != nil && sqlState(err) != stateWrongResult {
				return fetched{}, n.explain(ctx, err)
			}
		}
		report(confirmed, askedAt+client.options.MaxAge)
		if size == 0 {
			return fetched{nil, askedAt}, nil
		}

		ids, err := n.rangesOrBatch(ctx, described, as, size)
		for i := range ids {
			ids[i].expiresAt = askedAt + smaller(client.options.MaxAge, described.periodLeft)
		}
		if err == nil {
			n.counts.refills.Add(1)
		}
		return fetched{ids, askedAt}, n.explain(ctx, err)
	})
	if client.life.Err() != nil {
		return fetched{}, ErrClosed
	}
	return reply, err
}

func (n *namespace) rangesOrBatch(ctx context.Context, described description, as result, size int64) (runs, error) {
	if as == resultInt64 && described.generator == "SEGMENT" {
		// It may have become a SNOWFLAKE since it was described.
		if ids, err := n.client.server.reserve(ctx, n.name, size); sqlState(err) != stateWrongResult {
			return ids, err
		}
	}
	return n.client.server.batch(ctx, n.name, as, smaller(size, listSizeMax))
}

// describe fails for a namespace that cannot issue outside a transaction.
func (n *namespace) describe(ctx context.Context) (description, error) {
	described, err := n.client.server.describe(ctx, n.name)
	if err != nil {
		return described, err
	}
	n.isKnown.Store(true)
	if described.generator == "GAPLESS" {
		return described, errorf(ErrInvalid, "a GAPLESS number needs your transaction: use GaplessInt64 or GaplessString")
	}
	if described.isDisabled {
		return described, errorf(ErrDisabled, "its status is DISABLED")
	}
	return described, nil
}

// explain tells DISABLED from the other causes of its SQLSTATE.
func (n *namespace) explain(ctx context.Context, err error) error {
	if sqlState(err) == stateNotReady {
		if described, _ := n.client.server.describe(ctx, n.name); described.isDisabled {
			return &failure{ErrDisabled, err}
		}
	}
	return err
}

func (n *namespace) discard() {
	for i := range n.buffers {
		n.buffers[i].discard()
	}
}
