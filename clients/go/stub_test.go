package idgen

// A server and a clock that a test controls. The tests against PostgreSQL are in the module tests.

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const name Namespace = "product.sku"

var background = context.Background()

type stateError string

func (e stateError) Error() string    { return "SQLSTATE " + string(e) }
func (e stateError) SQLState() string { return string(e) }

type stubState struct {
	described  description
	last, max  int64
	bounds     bounds
	lease      func(token string) (grant, error)
	lastUsedMs []int64
	sizes      []int64 // of each request that issued
	// These run outside the lock, before each request of their kind. They may block it, or fail it.
	onDescribe, onIssue func() error
}

type stub struct {
	*Client
	t     *testing.T
	clock atomic.Int64
	mutex sync.Mutex
	state stubState
}

// newStub returns a client of a SEGMENT, whose clock moves only by pass. It has a reserve only if Outage is set.
func newStub(t *testing.T, options Options) *stub {
	options.Outage = larger(options.Outage, 1)
	client, err := New(new(sql.DB), options)
	if err != nil {
		t.Fatal(err)
	}
	s := &stub{Client: client, t: t}
	s.state = stubState{described: description{generator: "SEGMENT", periodLeft: never}, max: math.MaxInt64}
	s.state.bounds = bounds{floor: -1, maxID: math.MaxInt64, sizeMax: math.MaxInt64, step: 100_000}
	client.server = (*stubServer)(s)
	client.now = func() time.Duration { return time.Duration(s.clock.Load()) }
	t.Cleanup(func() { client.Close() })
	return s
}

func (s *stub) pass(duration time.Duration) { s.clock.Add(int64(duration)) }

// with changes the server's state, and returns a copy.
func (s *stub) with(change func(*stubState)) stubState {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if change != nil {
		change(&s.state)
	}
	return s.state
}

func (s *stub) onIssue(hook func() error) { s.with(func(state *stubState) { state.onIssue = hook }) }

// hold blocks requests for IDs, whatever their context, until the function that it returns is called.
func (s *stub) hold() func() {
	held := make(chan struct{})
	s.onIssue(func() error { <-held; return nil })
	var once sync.Once
	release := func() { once.Do(func() { close(held) }) }
	s.t.Cleanup(release)
	return release
}

// fail makes each request for IDs take a second, and fail.
func (s *stub) fail(err error) { s.onIssue(func() error { s.pass(time.Second); return err }) }

func (s *stub) stats() Stats { return s.Stats()[name] }

func (s *stub) id() int64 {
	s.t.Helper()
	id, err := s.NextInt64(background, name)
	if err != nil {
		s.t.Fatal(err)
	}
	return id
}

func (s *stub) failsWith(want error) {
	s.t.Helper()
	if id, err := s.NextInt64(background, name); !errors.Is(err, want) {
		s.t.Fatalf("got %d and %v, want %v", id, err, want)
	}
}

// settle waits for the refill that is running.
func (s *stub) settle() {
	n, _ := s.begin(background, name)
	b := &n.buffers[resultInt64]
	s.eventually("the refill ends", func() bool {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		return !b.isRefilling
	})
}

func (s *stub) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("timed out before " + what)
		}
	}
}

// start makes a call in the background, and waits until that waits for the server.
func (s *stub) start(ctx context.Context, size int) (outcome func() error) {
	s.t.Helper()
	waits, done := s.stats().Waits, make(chan error, 1)
	go func() {
		_, err := s.NextBatchInt64(ctx, name, size)
		done <- err
	}()
	s.eventually("the call waits", func() bool { return s.stats().Waits > waits })
	return func() error {
		s.t.Helper()
		s.eventually("the call returns", func() bool { return len(done) > 0 })
		return <-done
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if any(got) != any(want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

type stubServer stub

func (s *stubServer) describe(context.Context, Namespace) (description, error) {
	state := (*stub)(s).with(nil)
	if state.onDescribe != nil {
		if err := state.onDescribe(); err != nil {
			return description{}, err
		}
	}
	return state.described, nil
}

func (s *stubServer) reserve(_ context.Context, _ Namespace, size int64) (ids runs, err error) {
	if hook := (*stub)(s).with(nil).onIssue; hook != nil {
		if err := hook(); err != nil {
			return nil, err
		}
	}
	(*stub)(s).with(func(state *stubState) {
		if size > state.max-state.last {
			err = stateError("2200H")
			return
		}
		all := runs{{first: state.last + 1, size: size}}
		// In two ranges, as when a request spans two segments.
		ids = append(all.take(size/3), all...)
		state.last += size
		state.sizes = append(state.sizes, size)
	})
	return ids, err
}

func (s *stubServer) batch(ctx context.Context, ns Namespace, as result, size int64) (runs, error) {
	ranges, err := s.reserve(ctx, ns, size)
	ids := run{size: size, numbers: ranges.allNumbers()}
	if as != resultInt64 {
		for _, number := range ids.numbers {
			ids.texts = append(ids.texts, strconv.FormatInt(number, 10))
		}
	}
	return whole(runs{ids}, size, err)
}

func (s *stubServer) next(ctx context.Context, ns Namespace, as result) (runs, error) {
	return s.batch(ctx, ns, as, 1)
}

func (s *stubServer) bounds(context.Context, Namespace) (*bounds, error) {
	now := (*stub)(s).with(nil).bounds
	return &now, nil
}

func (s *stubServer) lease(_ context.Context, _ Namespace, _ string, _ time.Duration, token string) (grant, error) {
	return (*stub)(s).with(nil).lease(token)
}

func (s *stubServer) endLease(_ context.Context, _ string, lastUsedMs int64) error {
	(*stub)(s).with(func(state *stubState) { state.lastUsedMs = append(state.lastUsedMs, lastUsedMs) })
	return nil
}
