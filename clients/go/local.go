package idgen

// The lease of a namespace whose snowflakes are made in this process. One goroutine gets, renews and ends it.

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	leaseMax = 15 * time.Minute // the limit of id_lease
	// Nothing is lost if a lease is not ended, so Close does not wait long for that.
	endTimeout = 2 * time.Second
)

type local struct {
	namespace *namespace
	window    atomic.Pointer[window] // nil without a lease
	start     sync.Once
	asked     chan struct{} // closed after the first attempt
	stopped   chan struct{}
}

func newLocal(n *namespace) *local {
	return &local{namespace: n, asked: make(chan struct{}), stopped: make(chan struct{})}
}

// next returns false if there is no lease for the present.
func (l *local) next(ctx context.Context) (int64, bool) {
	client := l.namespace.client
	for hasAsked := false; !isDone(ctx); {
		w := l.window.Load()
		if w == nil {
			if hasAsked {
				break
			}
			l.start.Do(func() { go l.keep() })
			select {
			case <-l.asked:
			case <-ctx.Done():
			}
			hasAsked = true
			continue
		}
		switch id, wait := w.next(client.now()); {
		case wait == 0:
			return id, true
		case wait > time.Duration(w.tickMs)*time.Millisecond+time.Second:
			return 0, false
		case wait > time.Millisecond:
			time.Sleep(wait - time.Millisecond)
		default:
			runtime.Gosched()
		}
	}
	return 0, false
}

// keep renews within MaxAge, which is also how a refusal reaches the client.
func (l *local) keep() {
	defer close(l.stopped)
	defer l.end()
	client := l.namespace.client
	for isFirst := true; ; isFirst = false {
		pause := smaller(client.options.MaxAge, leaseMax) / 2
		if err := l.renew(); errors.Is(err, ErrUnavailable) {
			pause = smaller(pause, client.options.ProbeInterval)
		}
		if isFirst {
			close(l.asked)
		}
		select {
		case <-time.After(pause):
		case <-client.life.Done():
			return
		}
	}
}

func (l *local) renew() error {
	n, client, token := l.namespace, l.namespace.client, ""
	if w := l.window.Load(); w != nil {
		token = w.token
	}
	duration := smaller(client.options.Outage+client.options.MaxAge, leaseMax)
	g, err := attempt(client, func(ctx context.Context) (grant, error) {
		return client.server.lease(ctx, n.name, client.options.Holder, duration, token)
	})
	if err != nil {
		if isRefusal(err) || errors.Is(err, ErrInvalid) {
			l.end()
		}
		return err
	}
	n.isKnown.Store(true)
	n.counts.renewals.Add(1)
	w := newWindow(g, client.now(), l.window.Load())
	if g.token != token {
		l.end()
	}
	l.window.Store(w)
	// A shard field needs a key. And after the server's clock has stepped far back, only a new lease can follow it.
	if g.shardBits > 0 || w.startOf(w.untilTick)-client.now() < smaller(duration, time.Duration(g.untilMs*1000-g.clockUs)*time.Microsecond)/2 {
		l.end()
	}
	return nil
}

func (l *local) end() {
	w := l.window.Swap(nil)
	if w == nil {
		return
	}
	lastUsedMs, issued := w.seal()
	l.namespace.counts.issued.Add(issued)
	ctx, cancel := context.WithTimeout(context.Background(), endTimeout)
	defer cancel()
	// If this fails, the lease runs out.
	_, _ = await(ctx, func() (bool, error) { return true, l.namespace.client.server.endLease(ctx, w.token, lastUsedMs) })
}

// close returns once the lease is ended. The client's life must have.
func (l *local) close() {
	l.start.Do(func() { close(l.asked); close(l.stopped) })
	<-l.stopped
}

// addTo adds the present lease to a namespace's figures.
func (l *local) addTo(stats *Stats) {
	if w := l.window.Load(); w != nil {
		stats.Issued += w.issued.Load() + w.countOf(w.last.Load())
		stats.TimeLeft = larger(stats.TimeLeft, w.startOf(w.untilTick)-l.namespace.client.now())
	}
}
