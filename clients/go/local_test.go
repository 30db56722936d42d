package idgen

import (
	"sync"
	"testing"
	"time"
)

const worker31 = 31 << 12

// newLocalStub leases a minute from the clock's second 1000 on, once.
func newLocalStub(t *testing.T) *stub {
	s := newStub(t, Options{Local: []Namespace{name}})
	s.with(func(state *stubState) {
		state.described.generator = "SNOWFLAKE"
		state.lease = func(string) (grant, error) {
			return grant{token: "t", tickMs: 1, timeShift: 22, sequenceBits: 12, node: worker31,
				fromMs: 1e6, untilMs: 1e6 + 60_000, clockUs: 1e9}, nil
		}
	})
	return s
}

func TestLocalSnowflakesStayInTheWindowAndThenComeFromTheServer(t *testing.T) {
	s := newLocalStub(t)
	equal(t, s.id()>>12, 1e6<<10|31)
	equal(t, testing.AllocsPerRun(1000, func() { s.id() }), 0)
	s.pass(time.Minute - 1)
	equal(t, s.id()>>22, 1e6+59_999)
	equal(t, s.stats().Issued, 1003)
	s.pass(1)
	equal(t, s.id(), 1)
	s.Close()
	equal(t, s.with(nil).lastUsedMs[0], 1e6+59_999)
	s.failsWith(ErrClosed)
}

func TestAFullTickMakesItsCallersWait(t *testing.T) {
	s := newLocalStub(t)
	var all sync.Map
	var callers sync.WaitGroup
	for caller := 0; caller < 4; caller++ {
		callers.Add(1)
		go func() {
			defer callers.Done()
			ids, err := s.NextBatchInt64(background, name, 5000)
			for _, id := range ids {
				if _, isRepeated := all.LoadOrStore(id, true); isRepeated || id&worker31 != worker31 || id>>22 > 1e6+5 {
					t.Errorf("ID %d", id)
				}
			}
			if err != nil {
				t.Error(err)
			}
		}()
	}
	for tick := int64(1); tick < 5; tick++ {
		s.eventually("the tick is full", func() bool { return s.stats().Issued >= 4033*tick })
		s.pass(time.Millisecond)
	}
	callers.Wait()
	equal(t, s.stats().Issued, 20_000)
}

func TestARenewalNeverTakesTimeBack(t *testing.T) {
	g := grant{token: "t", tickMs: 10, timeShift: 24, sequenceShift: 16, sequenceBits: 8, untilMs: 9000, clockUs: 5e6}
	first := newWindow(g, 0, nil)
	before, _ := first.next(0)
	g.clockUs = 1e6
	after, _ := newWindow(g, 0, first).next(0)
	equal(t, [2]int64{before, after}, [2]int64{500 << 24, 500<<24 | 1<<16})
}
