package idgen

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// server is what a client asks outside a transaction. A call that succeeds has as many IDs as were asked for.
type server interface {
	describe(ctx context.Context, ns Namespace) (description, error)
	next(ctx context.Context, ns Namespace, as result) (runs, error)
	batch(ctx context.Context, ns Namespace, as result, size int64) (runs, error)
	reserve(ctx context.Context, ns Namespace, size int64) (runs, error)
	bounds(ctx context.Context, ns Namespace) (*bounds, error)
	lease(ctx context.Context, ns Namespace, holder string, duration time.Duration, token string) (grant, error)
	endLease(ctx context.Context, token string, lastUsedMs int64) error
}

type description struct {
	generator  string
	isDisabled bool
	isAudited  bool
	periodLeft time.Duration // by the server's clock; never, if there is no period
}

// Each of these follows SELECT. @ stands for the extension's schema.
const (
	schemaSQL = `(SELECT pg_catalog.quote_ident(n.nspname)
		FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace
		WHERE e.extname = 'id_gen')`
	describeSQL = `generator, status = 'DISABLED', audit,
		pg_catalog.date_part('epoch', period_ends_at - pg_catalog.clock_timestamp()) FROM @.id_describe(%s)`
	reserveSQL = `first_id, last_id FROM @.id_reserve(%s, %d)`
	boundsSQL  = `epoch, floor, max_id, size_max, step FROM @.id_reserve_bounds(%s)`
	leaseSQL   = `token::text, (layout ->> 'epoch_ms')::int8, (layout ->> 'tick_ms')::int8, (layout #>> '{time,shift}')::int,
		(layout #>> '{sequence,shift}')::int, (layout #>> '{sequence,bits}')::int, (layout #>> '{shard,bits}')::int,
		(datacenter_code::int8 << (layout #>> '{datacenter,shift}')::int) | (worker_id::int8 << (layout #>> '{worker,shift}')::int),
		(extract(epoch FROM valid_from) * 1000)::int8, (extract(epoch FROM valid_until) * 1000)::int8,
		(extract(epoch FROM pg_catalog.clock_timestamp()) * 1000000)::int8
		FROM @.id_lease(%s, %s, '%d milliseconds', nullif(%s, '')::uuid)`
	endLeaseSQL = `@.id_lease_end(%s::uuid, 'epoch'::timestamptz + '%d milliseconds')`
)

var nextSQL = [resultCount]string{
	resultInt64:  `@.id_next_int64(%s)`,
	resultString: `@.id_next_string(%s)`,
	resultUUID:   `@.id_next_uuid(%s)::text`,
}

// Rows, since database/sql has no arrays.
var batchSQL = [resultCount]string{
	resultInt64:  `pg_catalog.unnest(@.id_next_batch_int64(%s, %d))`,
	resultString: `pg_catalog.unnest(@.id_next_batch_string(%s, %d))`,
	resultUUID:   `pg_catalog.unnest(@.id_next_batch_uuid(%s, %d))::text`,
}

// database is the server, reached through a pool or a transaction.
type database struct {
	connection connection
	schema     *atomic.Pointer[string] // quoted; nil until it is looked up
}

func (d database) ask(ctx context.Context, selection string, onRow func(scanner) error) error {
	request, err := newRequest(selection, onRow)
	if err != nil {
		return err
	}
	return d.connection.send(ctx, request)
}

// query asks for a selection that names the extension's schema.
func (d database) query(ctx context.Context, selection string, onRow func(scanner) error) error {
	schema := d.schema.Load()
	if schema == nil {
		var found sql.NullString
		if err := d.ask(ctx, schemaSQL, oneRow(&found)); err != nil {
			return err
		}
		if !found.Valid {
			return errorf(ErrInvalid, "the extension id_gen is not installed in this database")
		}
		schema = &found.String
		d.schema.Store(schema)
	}
	err := d.ask(ctx, strings.Replace(selection, "@", *schema, 1), onRow)
	if state := sqlState(err); state == "42883" || state == "3F000" {
		// The extension may have been created again, in another schema.
		d.schema.Store(nil)
	}
	return err
}

func (d database) describe(ctx context.Context, ns Namespace) (description, error) {
	described := description{periodLeft: never}
	var seconds sql.NullFloat64
	row := oneRow(&described.generator, &described.isDisabled, &described.isAudited, &seconds)
	if err := d.query(ctx, fmt.Sprintf(describeSQL, literal(ns)), row); err != nil {
		return description{}, err
	}
	if seconds.Valid {
		described.periodLeft = larger(0, time.Duration(seconds.Float64*float64(time.Second)))
	}
	return described, nil
}

func (d database) next(ctx context.Context, ns Namespace, as result) (runs, error) {
	return d.list(ctx, fmt.Sprintf(nextSQL[as], literal(ns)), as, 1)
}

func (d database) batch(ctx context.Context, ns Namespace, as result, size int64) (runs, error) {
	return d.list(ctx, fmt.Sprintf(batchSQL[as], literal(ns), size), as, size)
}

// list asks for a selection that has an ID in each row.
func (d database) list(ctx context.Context, selection string, as result, size int64) (runs, error) {
	var ids run
	var number int64
	var text string
	numberColumn, textColumn := []any{&number}, []any{&text}
	err := d.query(ctx, selection, func(scan scanner) (err error) {
		ids.size++
		if as == resultInt64 {
			err = scan(numberColumn...)
			ids.numbers = append(ids.numbers, number)
		} else {
			err = scan(textColumn...)
			ids.texts = append(ids.texts, text)
		}
		return err
	})
	return whole(runs{ids}, size, err)
}

func (d database) reserve(ctx context.Context, ns Namespace, size int64) (runs, error) {
	var ids runs
	var last int64
	err := d.query(ctx, fmt.Sprintf(reserveSQL, literal(ns), size), func(scan scanner) error {
		var first int64
		previous := last
		if err := scan(&first, &last); err != nil {
			return err
		}
		// Ranges ascend, so no ID is in two. The difference is unsigned, as it may exceed an int64.
		if first > last || uint64(last-first) >= uint64(size) || len(ids) > 0 && first <= previous {
			return errWrongReply
		}
		ids = append(ids, run{first: first, size: last - first + 1})
		return nil
	})
	return whole(ids, size, err)
}

func (d database) bounds(ctx context.Context, ns Namespace) (*bounds, error) {
	var b bounds
	err := d.query(ctx, fmt.Sprintf(boundsSQL, literal(ns)), oneRow(&b.epoch, &b.floor, &b.maxID, &b.sizeMax, &b.step))
	if err != nil {
		return nil, err
	}
	return &b, nil
}

func (d database) lease(ctx context.Context, ns Namespace, holder string, duration time.Duration, token string) (g grant, err error) {
	selection := fmt.Sprintf(leaseSQL, literal(ns), literal(holder), duration.Milliseconds(), literal(token))
	err = d.query(ctx, selection, oneRow(&g.token, &g.epochMs, &g.tickMs, &g.timeShift, &g.sequenceShift,
		&g.sequenceBits, &g.shardBits, &g.node, &g.fromMs, &g.untilMs, &g.clockUs))
	return g, err
}

func (d database) endLease(ctx context.Context, token string, lastUsedMs int64) error {
	return d.query(ctx, fmt.Sprintf(endLeaseSQL, literal(token), lastUsedMs), oneRow(new(bool)))
}

// whole passes on a reply only if all of it came.
func whole(ids runs, size int64, err error) (runs, error) {
	if err != nil {
		return nil, err
	}
	if ids.size() != size {
		return nil, errorf(ErrUnavailable, "the reply has %d IDs in place of %d", ids.size(), size)
	}
	return ids, nil
}
