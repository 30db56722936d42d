package tests

// Clients that record each ID while servers fail.

import (
	"errors"
	"sync"
	"testing"
	"time"

	"idgen"
)

var loadRegistrations = []string{`'sku', 'SEGMENT'`, `'message', 'SNOWFLAKE'`, `'coupon', 'CODE', usage_role => 'app'`}

type issued struct {
	ns idgen.Namespace
	id any
}

type load struct {
	t       *testing.T
	clients []*idgen.Client
	mutex   sync.Mutex
	seen    map[issued]bool
}

// startLoad runs two goroutines for each client and namespace, until the test ends. A repeat fails the test.
func startLoad(t *testing.T, connect func(idgen.Options) *idgen.Client) *load {
	l := &load{t: t, seen: map[issued]bool{}}
	var group sync.WaitGroup
	for len(l.clients) < 2 {
		client := connect(idgen.Options{
			MaxBatch: 200, MaxAge: time.Second, RetryFor: 200 * time.Millisecond, ProbeInterval: 50 * time.Millisecond,
		})
		l.clients = append(l.clients, client)
		for _, ns := range []idgen.Namespace{"sku", "sku", "message", "message", "coupon", "coupon"} {
			group.Add(1)
			go func(ns idgen.Namespace) {
				defer group.Done()
				for l.call(client, ns) {
					time.Sleep(2 * time.Millisecond)
				}
			}(ns)
		}
	}
	t.Cleanup(func() {
		for _, client := range l.clients {
			client.Close()
		}
		group.Wait()
		t.Logf("%d IDs", len(l.seen))
	})
	return l
}

// call returns whether to go on.
func (l *load) call(client *idgen.Client, ns idgen.Namespace) bool {
	if ns == "coupon" {
		text, err := client.NextString(ctx, ns)
		return record(l, ns, err, text)
	}
	id, err := client.NextInt64(ctx, ns)
	batch, batchErr := client.NextBatchInt64(ctx, ns, 5)
	return record(l, ns, err, id) && record(l, ns, batchErr, batch...)
}

func record[T any](l *load, ns idgen.Namespace, err error, ids ...T) bool {
	if err != nil {
		if !errors.Is(err, idgen.ErrUnavailable) && !errors.Is(err, idgen.ErrClosed) {
			l.t.Error(err)
		}
		return errors.Is(err, idgen.ErrUnavailable)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, id := range ids {
		if l.seen[issued{ns, id}] {
			l.t.Errorf("%s issued %v twice", ns, id)
			return false
		}
		l.seen[issued{ns, id}] = true
	}
	return true
}

// await waits until it holds for each client and namespace, given the counts at the start of the wait and now.
func (l *load) await(what string, holds func(before, now idgen.Stats) bool) {
	l.t.Helper()
	var before []map[idgen.Namespace]idgen.Stats
	for _, client := range l.clients {
		before = append(before, client.Stats())
	}
	for i, client := range l.clients {
		for _, ns := range []idgen.Namespace{"sku", "message", "coupon"} {
			eventually(l.t, what+" for "+string(ns), func() bool {
				return l.t.Failed() || holds(before[i][ns], client.Stats()[ns])
			})
		}
	}
}

// awaitProgress waits for more IDs than a buffer can have held.
func (l *load) awaitProgress() {
	l.t.Helper()
	l.await("new IDs come", func(before, now idgen.Stats) bool { return now.Issued > before.Issued+400 })
}

func (l *load) awaitOpenBreakers() {
	l.t.Helper()
	l.await("the breaker opens", func(_, now idgen.Stats) bool { return now.IsBreakerOpen })
}
