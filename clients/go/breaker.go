package idgen

import (
	"errors"
	"sync"
	"time"
)

// breaker is a namespace's circuit breaker. Each has its own, as a clock that is behind stops only snowflakes.
type breaker struct {
	now     func() time.Duration
	options *Options

	mutex        sync.Mutex
	cause        error // of the last attempt, if that found the server unavailable
	failingSince time.Duration
	failedAt     time.Duration
	isOpen       bool
	isProbing    bool
}

// check returns the error with which an attempt would be refused now.
func (b *breaker) check() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.refusal()
}

func (b *breaker) refusal() error {
	if b.isOpen && (b.isProbing || b.now() < b.failedAt+b.options.ProbeInterval) {
		return errorf(ErrUnavailable, "the circuit breaker is open: %w", errors.Unwrap(b.cause))
	}
	return nil
}

// admit lets an attempt start, unless it returns an error. The attempt must then report its outcome.
func (b *breaker) admit() (report func(error), err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if err := b.refusal(); err != nil {
		return nil, err
	}
	isProbe, startedAt := b.isOpen, b.now()
	b.isProbing = isProbe
	return func(outcome error) { b.record(isProbe, startedAt, outcome) }, nil
}

func (b *breaker) record(isProbe bool, startedAt time.Duration, outcome error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if isProbe {
		b.isProbing = false
	}
	// A refusal is an answer too.
	if !errors.Is(outcome, ErrUnavailable) {
		b.cause, b.isOpen = nil, false
		return
	}
	now := b.now()
	// A failure long ago, which nobody retried, is no part of this outage.
	if b.cause == nil || startedAt > b.failedAt+b.options.RetryFor+pauseMax {
		b.failingSince = now
	}
	b.cause, b.failedAt = outcome, now
	b.isOpen = b.isOpen || now-b.failingSince >= b.options.RetryFor
}

func (b *breaker) opened() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.isOpen
}
