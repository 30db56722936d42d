package idgen

import (
	"errors"
	"math"
	"strconv"
	"sync"
	"testing"
	"time"
)

func TestConcurrentCallsGetEachIDOnceAndTheCountsAddUp(t *testing.T) {
	s := newStub(t, Options{MaxBatch: 300, MaxAge: time.Second})
	var group sync.WaitGroup
	got := make([][]int64, 16)
	for i := range got {
		group.Add(1)
		go func(mine *[]int64) {
			defer group.Done()
			for call := 0; call < 300; call++ {
				id, err := s.NextInt64(background, name)
				text, textErr := s.NextString(background, name)
				number, _ := strconv.ParseInt(text, 10, 64)
				batch, batchErr := s.NextBatchInt64(background, name, call%7)
				if err != nil || textErr != nil || batchErr != nil || len(batch) != call%7 {
					t.Error(err, textErr, batchErr, batch)
				}
				*mine = append(append(*mine, id, number), batch...)
				if call%100 == 0 {
					s.pass(600 * time.Millisecond)
					s.Stats()
				}
			}
		}(&got[i])
	}
	group.Wait()
	seen, given := map[int64]bool{}, s.with(nil).last
	for _, ids := range got {
		for _, id := range ids {
			if seen[id] || id < 1 || id > given {
				t.Fatalf("%d came twice, or not from the server", id)
			}
			seen[id] = true
		}
	}
	equal(t, len(seen), 16*(600+897))
	equal(t, s.stats().Issued, int64(len(seen)))
	s.eventually("each ID is counted", func() bool {
		stats := s.stats()
		return stats.Issued+stats.Discarded+stats.Buffered == s.with(nil).last
	})
}

func TestABufferedCallDoesNotAllocate(t *testing.T) {
	s := newStub(t, Options{MinBatch: 10_000})
	s.id()
	s.NextString(background, name)
	ns := Namespace([]byte(name)) // not a constant, which Go would box for free
	equal(t, testing.AllocsPerRun(1000, func() { s.NextInt64(background, ns) }), 0)
	equal(t, testing.AllocsPerRun(1000, func() { s.NextString(background, ns) }), 0)
	equal(t, s.stats().Issued, 2004)
}

func TestRequestsFollowTheRateAndCallsStopWaiting(t *testing.T) {
	s := newStub(t, Options{MaxAge: 4 * time.Second})
	callAt := func(perSecond int) (lastSize, lateWaits int64) {
		for call := 0; call < 10*perSecond; call++ {
			if call == 5*perSecond {
				lateWaits = -s.stats().Waits
			}
			s.pass(time.Second / time.Duration(perSecond))
			s.id()
			s.settle()
		}
		sizes := s.with(nil).sizes
		return sizes[len(sizes)-1], lateWaits + s.stats().Waits
	}
	for _, perSecond := range []int{10, 2000, 20} {
		// A quarter of MaxAge is one second.
		size, waits := callAt(perSecond)
		if math.Abs(float64(size)/float64(perSecond)-1) > 0.25 || waits != 0 {
			t.Errorf("at %d calls a second, the last request was for %d, and %d calls waited", perSecond, size, waits)
		}
	}
}

func TestRareCallsLeaveNoGaps(t *testing.T) {
	s := newStub(t, Options{})
	for want := int64(1); want < 500; want += 101 {
		equal(t, s.id(), want)
		s.pass(time.Minute)
		batch, _ := s.NextBatchInt64(background, name, 100)
		equal(t, batch[99], want+100)
		s.settle()
		s.pass(time.Minute)
	}
}

func TestNoRequestExceedsMaxBatchUnlessOneCallDoes(t *testing.T) {
	s := newStub(t, Options{MaxBatch: 10})
	for want := int64(1); want <= 200; want++ {
		equal(t, s.id(), want)
	}
	s.settle()
	for _, size := range s.with(nil).sizes {
		equal(t, size <= 10, true)
	}
	batch, _ := s.NextBatchInt64(background, name, 11)
	equal(t, len(batch), 11)
}

func TestAnIDOlderThanMaxAgeIsNotHandedOut(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100, MaxAge: 10 * time.Second})
	// The age counts from the request, not from the reply.
	s.onIssue(func() error { s.pass(4 * time.Second); return nil })
	equal(t, s.id(), 1)
	s.pass(time.Second)
	equal(t, s.id(), 2)
	s.pass(5*time.Second + 1)
	equal(t, s.id(), 101)
	equal(t, s.stats().Discarded, 98)
}

func TestAReplySlowerThanMaxAgeServesOnlyTheCallsThatWaitedForIt(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100, MaxAge: time.Second})
	s.onIssue(func() error { s.pass(time.Minute); return nil })
	equal(t, s.id(), 1)
	equal(t, s.id(), 101)
}

func TestABufferEndsWithItsPeriod(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100, MaxAge: time.Hour})
	s.with(func(state *stubState) { state.described = description{generator: "SERIAL", periodLeft: time.Second} })
	equal(t, s.id(), 1)
	s.pass(time.Second - 1)
	equal(t, s.id(), 2)
	s.pass(2)
	equal(t, s.id(), 101)
}

func TestTheVeryLastIDsAreHandedOut(t *testing.T) {
	for _, first := range []int64{1, math.MaxInt64 - 776} {
		s := newStub(t, Options{MinBatch: 500})
		s.with(func(state *stubState) { state.last, state.max = first-1, first+776 })
		// A batch that is too large spends nothing.
		_, err := s.NextBatchInt64(background, name, 778)
		equal(t, errors.Is(err, ErrExhausted), true)
		equal(t, s.with(nil).last, first-1)
		for i := int64(0); i < 700; i++ {
			equal(t, s.id(), first+i)
		}
		batch, _ := s.NextBatchInt64(background, name, 77)
		equal(t, batch[76], first+776)
		s.failsWith(ErrExhausted)
	}
}

func TestABatchThatWaitsDoesNotHoldUpSingleCalls(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100})
	s.id()
	release := s.hold()
	batch := s.start(background, 500)
	equal(t, s.id(), 2)
	release()
	equal(t, batch(), nil)
}

func TestAuditEmptiesTheBuffersAndEachCallAsks(t *testing.T) {
	s := newStub(t, Options{MinBatch: 100})
	equal(t, s.id(), 1)
	s.with(func(state *stubState) { state.described.isAudited = true })
	text, _ := s.NextString(background, name)
	equal(t, text, "101")
	equal(t, s.id(), 102)
	equal(t, s.with(nil).last, 102)

	s.with(func(state *stubState) { state.described.isAudited = false })
	s.pass(time.Minute)
	equal(t, s.id(), 103)
	equal(t, s.stats().Buffered, 99)
}

func TestARefusalEmptiesTheBuffersBeforeTheyExpire(t *testing.T) {
	for state, want := range map[stateError]error{"55000": ErrDisabled, "42501": ErrDenied, "42704": ErrUnknown} {
		s, state := newStub(t, Options{MinBatch: 100}), state
		s.id()
		// Between the description and the request for IDs.
		s.onIssue(func() error {
			s.with(func(server *stubState) { server.described.isDisabled = state == stateNotReady })
			return state
		})
		_, err := s.NextString(background, name)
		equal(t, errors.Is(err, want), true)
		equal(t, sqlState(err), string(state))
		equal(t, s.stats().Retries, 0)
		s.failsWith(want)
	}
}

func TestACallDoesNotGetARefusalFromBeforeItBegan(t *testing.T) {
	s := newStub(t, Options{})
	asked, answer := make(chan struct{}), make(chan error)
	s.onIssue(func() error { close(asked); return <-answer })
	early := s.start(background, 1)
	<-asked
	s.onIssue(nil)
	s.pass(1)
	late := s.start(background, 1)
	answer <- stateError("42501")
	equal(t, errors.Is(early(), ErrDenied), true)
	equal(t, late(), nil)
}

func TestASegmentThatHasJustBecomeASnowflakeGoesOn(t *testing.T) {
	s := newStub(t, Options{})
	s.onIssue(func() error { s.onIssue(nil); return stateError(stateWrongResult) })
	equal(t, s.id(), 1)
}
