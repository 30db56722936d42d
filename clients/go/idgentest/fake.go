// Package idgentest has a stand-in for idgen.Client, for an application's unit tests.
package idgentest

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync"

	"idgen"
)

// Fake counts from 1 in each namespace and scope, in memory. A text is the namespace, "_" and the number. It takes
// any name and ignores tx, so a rollback undoes nothing. The zero value is ready, and safe for concurrent use.
type Fake struct {
	mutex  sync.Mutex
	last   map[entry]int64 // by scope
	claims map[entry]claim // by key
	errors map[idgen.Namespace]error
}

type entry struct {
	ns   idgen.Namespace
	name string
}

type claim struct {
	id          int64
	requestHash string
}

var (
	_ idgen.Generator   = (*Fake)(nil)
	_ idgen.TxGenerator = (*Fake)(nil)
)

// Fail makes each call on the namespace return err, such as idgen.ErrUnavailable. Nil ends that.
func (f *Fake) Fail(ns idgen.Namespace, err error) {
	f.lock()
	defer f.mutex.Unlock()
	f.errors[ns] = err
}

// NextInt64 returns the namespace's next number.
func (f *Fake) NextInt64(ctx context.Context, ns idgen.Namespace) (int64, error) {
	return f.count(ctx, entry{ns, ""}, 1)
}

// NextString returns the text of the namespace's next number.
func (f *Fake) NextString(ctx context.Context, ns idgen.Namespace) (string, error) {
	return f.GaplessString(ctx, nil, ns, "")
}

// NextBatchInt64 returns the namespace's next size numbers.
func (f *Fake) NextBatchInt64(ctx context.Context, ns idgen.Namespace, size int) ([]int64, error) {
	if size < 0 || size > idgen.BatchSizeMax {
		return nil, fmt.Errorf("%w: size is %d, and must be from 0 to %d", idgen.ErrInvalid, size, idgen.BatchSizeMax)
	}
	first, err := f.count(ctx, entry{ns, ""}, int64(size))
	if err != nil {
		return nil, err
	}
	ids := make([]int64, size)
	for i := range ids {
		ids[i] = first + int64(i)
	}
	return ids, nil
}

// GaplessInt64 returns the scope's next number.
func (f *Fake) GaplessInt64(ctx context.Context, _ *sql.Tx, ns idgen.Namespace, scope string) (int64, error) {
	return f.count(ctx, entry{ns, scope}, 1)
}

// GaplessString returns the text of the scope's next number.
func (f *Fake) GaplessString(ctx context.Context, _ *sql.Tx, ns idgen.Namespace, scope string) (string, error) {
	id, err := f.count(ctx, entry{ns, scope}, 1)
	if err != nil {
		return "", err
	}
	return text(ns, id), nil
}

// Claim returns the namespace's next number for a new key, and else that key's number.
func (f *Fake) Claim(ctx context.Context, _ *sql.Tx, ns idgen.Namespace, key, requestHash string) (idgen.Claim, error) {
	f.lock()
	defer f.mutex.Unlock()
	if err := f.check(ctx, ns); err != nil {
		return idgen.Claim{}, err
	}
	first, isKnown := f.claims[entry{ns, key}]
	switch {
	case key == "":
		return idgen.Claim{}, fmt.Errorf("%w: the key is empty", idgen.ErrInvalid)
	case !isKnown:
		f.last[entry{ns, ""}]++
		first = claim{f.last[entry{ns, ""}], requestHash}
		f.claims[entry{ns, key}] = first
	case requestHash != "" && first.requestHash != "" && requestHash != first.requestHash:
		return idgen.Claim{}, idgen.ErrConflict
	}
	return idgen.Claim{ID: first.id, Value: text(ns, first.id), IsNew: !isKnown}, nil
}

// count takes size numbers, and returns the first.
func (f *Fake) count(ctx context.Context, counter entry, size int64) (int64, error) {
	f.lock()
	defer f.mutex.Unlock()
	if err := f.check(ctx, counter.ns); err != nil {
		return 0, err
	}
	f.last[counter] += size
	return f.last[counter] - size + 1, nil
}

func (f *Fake) lock() {
	f.mutex.Lock()
	if f.last == nil {
		f.last, f.claims, f.errors = map[entry]int64{}, map[entry]claim{}, map[idgen.Namespace]error{}
	}
}

func (f *Fake) check(ctx context.Context, ns idgen.Namespace) error {
	if ctx == nil {
		return fmt.Errorf("%w: the context is nil", idgen.ErrInvalid)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.errors[ns]
}

func text(ns idgen.Namespace, id int64) string { return string(ns) + "_" + strconv.FormatInt(id, 10) }
