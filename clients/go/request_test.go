package idgen

// A driver that answers as a test tells it to.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type reply [][]driver.Value

type fakeDriver struct {
	driver.Conn // the methods that no test reaches
	// change gets the right reply to each request whose text has the word.
	word   string
	change func(reply) reply
	closed atomic.Int64
}

func (d *fakeDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d *fakeDriver) Driver() driver.Driver                        { return nil }
func (d *fakeDriver) Close() error                                 { d.closed.Add(1); return nil }
func (d *fakeDriver) Begin() (driver.Tx, error)                    { return d, nil }
func (d *fakeDriver) Commit() error                                { return nil }
func (d *fakeDriver) Rollback() error                              { return nil }

func (d *fakeDriver) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}

func (d *fakeDriver) QueryContext(_ context.Context, text string, _ []driver.NamedValue) (driver.Rows, error) {
	tag := strings.Split(text, "'")[1]
	var rows reply
	for word, right := range map[string]reply{
		"pg_cursors":   {{tag, true}},
		"pg_extension": {{tag, "public"}},
		"id_describe":  {{tag, "SEGMENT", false, false, nil}},
		"_bounds(":     {{tag, "epoch", int64(-1), int64(9), int64(0), int64(0)}},
		"id_reserve(":  {{tag, int64(1), int64(1)}, {tag, int64(5), int64(5)}},
		"id_next_b":    {{tag, "1"}, {tag, "5"}},
		"id_next_int":  {{tag, int64(1)}},
		"id_claim":     {{tag, int64(1), "1", true}},
	} {
		if strings.Contains(text, word) {
			rows = right
		}
	}
	if strings.Contains(text, d.word) {
		rows = d.change(rows)
	}
	return &rows, nil
}

func (r *reply) Close() error { return nil }

func (r *reply) Columns() []string {
	if len(*r) == 0 {
		return nil
	}
	return make([]string, len((*r)[0]))
}

func (r *reply) Next(row []driver.Value) error {
	if len(*r) == 0 {
		return io.EOF
	}
	for i := range row {
		row[i] = (*r)[0][i]
	}
	*r = (*r)[1:]
	return nil
}

// callWith makes a call that needs the request that has the word.
func callWith(t *testing.T, word string, change func(reply) reply) (d *fakeDriver, err error) {
	d = &fakeDriver{word: word, change: change}
	db := sql.OpenDB(d)
	client, _ := New(db, Options{MinBatch: 2, MaxBatch: 2, RetryFor: time.Nanosecond})
	t.Cleanup(func() { client.Close() })
	switch word {
	case "id_next_b":
		_, err = client.NextString(background, name)
	case "id_next_int":
		tx, _ := db.Begin()
		_, err = client.GaplessInt64(background, tx, name, "")
	case "id_claim":
		tx, _ := db.Begin()
		_, err = client.Claim(background, tx, name, "key", "")
	default:
		_, err = client.NextInt64(background, name)
	}
	return d, err
}

func TestAReplyCountsOnlyIfItAnswersItsRequest(t *testing.T) {
	for _, word := range []string{
		"pg_cursors", "pg_extension", "id_describe", "_bounds(", "id_reserve(", "id_next_b", "id_next_int", "id_claim",
	} {
		var earlier reply
		var once sync.Once
		_, err := callWith(t, word, func(r reply) reply { once.Do(func() { earlier = r }); return r })
		equal(t, err, nil)
		for fault, change := range map[string]func(reply) reply{
			"an earlier reply":      func(reply) reply { return earlier },
			"a first row of it":     func(r reply) reply { r[0] = earlier[0]; return r },
			"no rows":               func(reply) reply { return nil },
			"a row too few":         func(r reply) reply { return r[1:] },
			"a row too many":        func(r reply) reply { return append(r, r[0]) },
			"a column too few":      func(r reply) reply { r[0] = r[0][:len(r[0])-1]; return r },
			"a panic of the driver": func(r reply) reply { return append(r[:1], nil) },
		} {
			if _, err := callWith(t, word, change); !errors.Is(err, ErrUnavailable) {
				t.Errorf("%s with %s: %v", word, fault, err)
			}
		}
	}
}

func TestRangesMustAscendAndHoldNoMoreThanWasAskedFor(t *testing.T) {
	for _, ends := range [][4]int64{
		{1, 1, 1, 1}, {1, 3, 6, 4}, {math.MaxInt64, math.MinInt64, 5, 5}, {math.MinInt64, -1, 0, math.MaxInt64},
	} {
		ends := ends
		_, err := callWith(t, "id_reserve(", func(r reply) reply {
			return reply{{r[0][0], ends[0], ends[1]}, {r[0][0], ends[2], ends[3]}}
		})
		equal(t, errors.Is(err, errWrongReply), true)
	}
}

func TestAConnectionThatGaveAWrongReplyIsClosed(t *testing.T) {
	d, _ := callWith(t, "id_describe", func(r reply) reply { r[0][0] = "other"; return r })
	newStub(t, Options{}).eventually("it is closed", func() bool { return d.closed.Load() > 0 })
}
