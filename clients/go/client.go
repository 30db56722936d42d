package idgen

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// Client issues IDs from buffers that it fills in the background. Make one with New, and share it: it is safe for
// any number of goroutines.
type Client struct {
	options    Options
	server     server
	now        func() time.Duration // a monotonic clock
	life       context.Context      // ends at Close
	end        context.CancelFunc
	pool       pool
	schema     atomic.Pointer[string]
	namespaces sync.Map // from Namespace to *namespace
	locals     []*local
	unknown    atomic.Int64
}

var (
	_ Generator   = (*Client)(nil)
	_ TxGenerator = (*Client)(nil)
)

// New returns a client of the database that db reaches. It does not connect yet. The driver's errors must have the
// method SQLState() string.
func New(db *sql.DB, options Options) (*Client, error) {
	options, err := options.withDefaults()
	if db == nil {
		err = errorf(ErrInvalid, "db is nil")
	}
	if err != nil {
		return nil, fmt.Errorf("idgen: %w", err)
	}
	start := time.Now()
	c := &Client{options: options, now: func() time.Duration { return time.Since(start) }}
	c.pool.db = db
	c.server = database{&c.pool, &c.schema}
	c.life, c.end = context.WithCancel(context.Background())
	for _, ns := range options.Local {
		n, err := c.begin(c.life, ns)
		if err != nil {
			return nil, c.failed(n, ns, err)
		}
		if n.local == nil {
			n.local = newLocal(n)
			c.locals = append(c.locals, n.local)
		}
	}
	return c, nil
}

// NextInt64 returns the namespace's next ID. It allocates nothing when the buffer has one, or the namespace is Local.
func (c *Client) NextInt64(ctx context.Context, ns Namespace) (int64, error) {
	if l := c.local(ns); l != nil && ctx != nil {
		if w := l.window.Load(); w != nil && !isDone(ctx) {
			if id, wait := w.next(c.now()); wait == 0 {
				return id, nil
			}
		}
		if id, isMade := l.next(ctx); isMade {
			return id, nil
		}
	}
	ids, index, err := c.next(ctx, ns, resultInt64)
	if err != nil {
		return 0, err
	}
	return ids.number(index), nil
}

// NextString returns the namespace's next ID, as text.
func (c *Client) NextString(ctx context.Context, ns Namespace) (string, error) {
	return c.nextText(ctx, ns, resultString)
}

// NextUUID returns the next ID of a namespace that has UUIDs, in the form that a uuid column takes: no prefix.
func (c *Client) NextUUID(ctx context.Context, ns Namespace) (string, error) {
	return c.nextText(ctx, ns, resultUUID)
}

// NextBatchInt64 returns size IDs or none. They are not always consecutive. Above 100,000 or MaxBatch, it passes the
// buffer by and asks the server.
func (c *Client) NextBatchInt64(ctx context.Context, ns Namespace, size int) ([]int64, error) {
	n, err := c.begin(ctx, ns)
	if err == nil && (size < 0 || size > BatchSizeMax) {
		err = errorf(ErrInvalid, "size is %d, and must be from 0 to %d", size, BatchSizeMax)
	}
	var made []int64
	for err == nil && n.local != nil && len(made) < size {
		id, isMade := n.local.next(ctx)
		if !isMade {
			break
		}
		made = append(made, id)
	}
	var ids runs
	if size -= len(made); err == nil && size > 0 {
		ids, err = n.take(ctx, c.now(), resultInt64, int64(size), true)
	}
	if err != nil {
		return nil, c.failed(n, ns, err)
	}
	if made == nil {
		return ids.allNumbers(), nil
	}
	return append(made, ids.allNumbers()...), nil
}

// local is a search, as that beats a hash for the few that a client has.
func (c *Client) local(ns Namespace) *local {
	for _, l := range c.locals {
		if l.namespace.name == ns {
			return l
		}
	}
	return nil
}

// Close discards the buffers, ends the leases, and ends the calls that wait for the pool with ErrClosed. It leaves the *sql.DB open.
func (c *Client) Close() error {
	c.end()
	for _, l := range c.locals {
		l.close()
	}
	c.namespaces.Range(func(_, n any) bool {
		n.(*namespace).discard()
		return true
	})
	return nil
}

func (c *Client) nextText(ctx context.Context, ns Namespace, as result) (string, error) {
	ids, index, err := c.next(ctx, ns, as)
	if err != nil {
		return "", err
	}
	return ids.texts[index], nil
}

func (c *Client) next(ctx context.Context, ns Namespace, as result) (*run, int64, error) {
	n, err := c.begin(ctx, ns)
	if err != nil {
		return nil, 0, c.failed(n, ns, err)
	}
	began := c.now()
	if ids, index := n.buffers[as].takeOne(began); ids != nil {
		return ids, index, nil
	}
	ids, err := n.take(ctx, began, as, 1, false)
	if err != nil {
		return nil, 0, c.failed(n, ns, err)
	}
	return &ids[0], 0, nil
}

// begin checks what every call has in common. The namespace may be nil if there is an error.
func (c *Client) begin(ctx context.Context, ns Namespace) (*namespace, error) {
	if ctx == nil {
		return nil, errorf(ErrInvalid, "the context is nil")
	}
	found, isFound := c.namespaces.Load(ns)
	if !isFound {
		// PostgreSQL could not even receive such a text.
		if ns == "" || strings.ContainsRune(string(ns), 0) || !utf8.ValidString(string(ns)) {
			return nil, errorf(ErrUnknown, "that is not a name")
		}
		found, _ = c.namespaces.LoadOrStore(ns, newNamespace(c, ns))
	}
	n := found.(*namespace)
	if isDone(c.life) {
		return n, ErrClosed
	}
	if isDone(ctx) {
		return n, ctx.Err()
	}
	return n, nil
}

// isDone takes no lock, which ctx.Err would.
func isDone(ctx context.Context) bool {
	done := ctx.Done()
	if done == nil {
		return false
	}
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// failed counts a call's error, and names the namespace in it.
func (c *Client) failed(n *namespace, ns Namespace, err error) error {
	switch {
	case n == nil:
		c.unknown.Add(1)
	case errors.Is(err, ErrUnknown) && !n.isKnown.Load() && n.local == nil:
		// Otherwise each wrong name would cost memory and a label in the metrics, for good.
		c.namespaces.Delete(ns)
		c.unknown.Add(1)
	default:
		n.counts.failed.Add(1)
	}
	return fmt.Errorf("idgen: %q: %w", string(ns), err)
}
