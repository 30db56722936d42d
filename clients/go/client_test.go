package idgen

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestBadOptionsAreNamed(t *testing.T) {
	for field, options := range map[string]Options{
		"MaxAge":         {MaxAge: never},
		"MinBatch":       {MinBatch: 11, MaxBatch: 10},
		"MaxBatch":       {MaxBatch: rangeSizeMax + 1},
		"RequestTimeout": {RequestTimeout: -time.Second},
		"RetryFor":       {RetryFor: -1},
		"ProbeInterval":  {ProbeInterval: -1},
	} {
		if _, err := New(new(sql.DB), options); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
	_, err := New(nil, Options{})
	equal(t, err.Error(), "idgen: invalid request: db is nil")
}

func TestBadArgumentsNeverReachTheServer(t *testing.T) {
	s := newStub(t, Options{})
	errorOf := func(_ any, err error) error { return err }
	cancelled, cancel := context.WithCancel(background)
	cancel()
	for i, call := range []struct{ got, want error }{
		//lint:ignore SA1012 nil is the bad argument
		{errorOf(s.NextInt64(nil, name)), ErrInvalid},
		{errorOf(s.NextInt64(cancelled, name)), context.Canceled},
		{errorOf(s.NextString(background, "")), ErrUnknown},
		{errorOf(s.NextString(background, "a\x00b")), ErrUnknown},
		{errorOf(s.NextUUID(background, "\xff")), ErrUnknown},
		{errorOf(s.NextBatchInt64(background, name, -1)), ErrInvalid},
		{errorOf(s.NextBatchInt64(background, name, BatchSizeMax+1)), ErrInvalid},
		{errorOf(s.NextBatchInt64(background, name, 0)), nil},
		{errorOf(s.Claim(background, nil, name, "key", "")), ErrInvalid},
	} {
		if !errors.Is(call.got, call.want) {
			t.Errorf("call %d: got %v, want %v", i, call.got, call.want)
		}
	}
	equal(t, s.stats().Requests, 0)
}

func TestUnknownNamesAreCountedTogether(t *testing.T) {
	s := newStub(t, Options{})
	s.with(func(state *stubState) { state.onDescribe = func() error { return stateError("42704") } })
	for _, ns := range []Namespace{"a", "b", "c"} {
		_, err := s.NextInt64(background, ns)
		equal(t, err.Error(), `idgen: "`+string(ns)+`": unknown namespace: SQLSTATE 42704`)
	}
	equal(t, len(s.Stats()), 1)
	equal(t, s.Stats()[""], Stats{Failed: 3})
}

func TestCloseDiscardsTheBuffers(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100})
	s.id()
	s.Close()
	s.failsWith(ErrClosed)
	equal(t, s.stats(), Stats{Issued: 1, Discarded: 99, Waits: 1, Failed: 1, Requests: 1, Refills: 1})
}
