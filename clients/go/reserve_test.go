package idgen

import (
	"testing"
	"time"
)

// steady takes IDs at a rate, and returns the last.
func (s *stub) steady(perSecond float64, duration time.Duration) (last int64) {
	s.t.Helper()
	pause := time.Duration(float64(time.Second) / perSecond)
	for end := s.now() + duration; s.now() < end; s.pass(pause) {
		last = s.id()
		s.settle()
	}
	return last
}

func (s *stub) onDescribe(err error) {
	s.with(func(state *stubState) {
		state.onDescribe = func() error {
			if err != nil {
				s.pass(time.Second)
			}
			return err
		}
	})
}

func TestAReserveOutlastsTheOutageAtAnyRate(t *testing.T) {
	for _, perSecond := range []float64{0.2, 10, 200} {
		s := newStub(t, Options{Outage: 5 * time.Minute, RetryFor: 1})
		s.steady(perSecond, 4*time.Minute)
		if left := s.stats().TimeLeft; left < 4*time.Minute || left > 7*time.Minute {
			t.Fatalf("%v left at %v a second", left, perSecond)
		}
		s.onDescribe(stateError("57P01"))
		s.steady(perSecond, 4*time.Minute)
		s.onDescribe(nil)
		s.steady(perSecond, time.Minute)
		equal(t, s.stats().Discarded+s.stats().Failed, 0)
	}
}

func TestAReserveGrowsInSteps(t *testing.T) {
	s := newStub(t, Options{Outage: 5 * time.Minute})
	s.with(func(state *stubState) { state.bounds.step = 1000 })
	for second := 0; second < 20; second++ {
		before := s.with(nil).last
		s.steady(100, time.Second)
		if fetched := s.with(nil).last - before; fetched > 1800 || second > 1 && fetched < 1000 {
			t.Fatalf("%d IDs in second %d", fetched, second)
		}
	}
}

func TestAChangeReachesAReserveWithinMaxAge(t *testing.T) {
	for _, isIdle := range []bool{false, true} {
		s := newStub(t, Options{Outage: 5 * time.Minute})
		change := func(change func(*stubState)) {
			s.steady(10, 20*time.Second)
			if s.with(change); isIdle {
				s.pass(10*time.Second + 1)
			} else {
				s.steady(10, 4*time.Second)
				s.pass(6*time.Second + 1)
			}
		}
		change(func(state *stubState) { state.bounds.floor = 1000 })
		if id, stats := s.id(), s.stats(); id <= 1000 || id > 1100 || stats.Discarded > 1000 {
			t.Fatalf("got %d with %+v", id, stats)
		}
		var last int64
		change(func(state *stubState) { state.bounds.epoch, last = "reset", state.last })
		equal(t, s.id() > last, true)
		s.settle()
		s.onDescribe(stateError("55000"))
		s.pass(10*time.Second + 1)
		s.failsWith(ErrUnavailable)
	}
}

func TestASilentServerHoldsUpAReserveOnlyBriefly(t *testing.T) {
	s := newStub(t, Options{Outage: time.Minute, MaxAge: 40 * time.Millisecond, RequestTimeout: time.Hour})
	last, held := s.steady(1000, 3*time.Second), make(chan struct{})
	defer close(held)
	s.with(func(state *stubState) { state.onDescribe = func() error { <-held; return nil } })
	for round := int64(1); round < 4; round++ {
		s.pass(time.Second)
		equal(t, s.id(), last+round)
	}
}
