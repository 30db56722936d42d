package idgen

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"testing"
	"time"
)

func TestAPassingFailureIsRetriedWithBackoff(t *testing.T) {
	causes := []error{stateError("55P03"), stateError("58000"), stateError("57P01"), driver.ErrBadConn, io.EOF}
	s := newStub(t, Options{})
	s.onIssue(func() (err error) {
		if len(causes) > 0 {
			err, causes = causes[0], causes[1:]
		}
		return err
	})
	began := time.Now()
	equal(t, s.id(), 1)
	equal(t, s.stats(), Stats{Issued: 1, Waits: 1, Requests: 6, Retries: 5, Refills: 1})
	equal(t, time.Since(began) >= (1+2+4+8+16)*pauseMin/2, true)
}

func TestAnyOtherFailureIsNotRetried(t *testing.T) {
	s := newStub(t, Options{})
	s.fail(stateError("53400"))
	s.failsWith(stateError("53400"))
	equal(t, s.stats(), Stats{Waits: 1, Requests: 1, Failed: 1})
}

func TestAnOutageEmptiesTheBufferAndThenFailsFastUntilAProbeSucceeds(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100, MaxAge: time.Hour, RetryFor: 2 * time.Second, ProbeInterval: time.Minute})
	s.id()
	s.fail(stateError("55P03"))
	for want := int64(2); want <= 100; want++ {
		equal(t, s.id(), want)
		s.settle()
	}
	for call := 0; call < 10; call++ {
		s.failsWith(ErrUnavailable)
		s.failsWith(stateError("55P03"))
	}
	equal(t, s.stats(), Stats{Issued: 100, Waits: 1, Failed: 20, Requests: 4, Retries: 2, Refills: 1, IsBreakerOpen: true})

	// A probe is one attempt.
	s.pass(time.Minute)
	s.failsWith(ErrUnavailable)
	s.failsWith(ErrUnavailable)
	equal(t, s.stats().Requests, 5)

	// Other calls do not wait for it.
	s.pass(time.Minute)
	release := s.hold()
	probe := s.start(background, 1)
	s.eventually("the probe starts", func() bool { return s.stats().Requests == 6 })
	s.failsWith(ErrUnavailable)
	release()
	equal(t, probe(), nil)
	equal(t, s.id(), 102)
	equal(t, s.stats().IsBreakerOpen, false)
}

func TestTheBreakerStopsUnbufferedCallsAndOnlyItsNamespace(t *testing.T) {
	s := newStub(t, Options{})
	s.with(func(state *stubState) { state.described.isAudited = true })
	s.id()
	s.fail(stateError("58000"))
	s.failsWith(ErrUnavailable)
	s.onIssue(nil)
	s.failsWith(ErrUnavailable)
	id, _ := s.NextInt64(background, "other")
	equal(t, id, 2)
}

func TestFailuresFarApartDoNotOpenTheBreaker(t *testing.T) {
	s := newStub(t, Options{})
	n, _ := s.begin(background, name)
	for _, pause := range []time.Duration{0, time.Hour, 2 * time.Second, 2 * time.Second} {
		equal(t, n.breaker.opened(), false)
		s.pass(pause)
		report, _ := n.breaker.admit()
		report(classify(io.EOF))
	}
	equal(t, n.breaker.opened(), true)
}

func TestASilentServerIsUnavailable(t *testing.T) {
	s := newStub(t, Options{RequestTimeout: time.Millisecond, RetryFor: time.Second})
	s.hold()
	call := s.start(background, 1)
	s.eventually("the breaker opens", func() bool { s.pass(time.Millisecond); return s.stats().IsBreakerOpen })
	err := call()
	equal(t, errors.Is(err, ErrUnavailable), true)
	equal(t, errors.Is(err, context.DeadlineExceeded), false)
}

func TestEachKindOfWaitEndsWithItsContextOrWithClose(t *testing.T) {
	for _, isSilent := range []bool{true, false} {
		// The greater size passes the buffer by.
		for _, size := range []int{1, 11} {
			s := newStub(t, Options{MaxBatch: 10, RequestTimeout: time.Hour})
			if isSilent {
				s.hold()
			} else {
				s.onIssue(func() error { return io.EOF })
			}
			ctx, cancel := context.WithCancel(background)
			cancelled, other := s.start(ctx, size), s.start(background, size)
			cancel()
			equal(t, errors.Is(cancelled(), context.Canceled), true)
			s.Close()
			equal(t, errors.Is(other(), ErrClosed), true)
		}
	}
}

func TestTheIDsOfACallThatLeftGoToTheNext(t *testing.T) {
	s := newStub(t, Options{})
	release := s.hold()
	ctx, cancel := context.WithCancel(background)
	call := s.start(ctx, 5)
	cancel()
	call()
	release()
	equal(t, s.id(), 1)
}
