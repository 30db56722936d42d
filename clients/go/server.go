package idgen

import (
	"context"
	"database/sql"
	"errors"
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
}

type description struct {
	generator  string
	isDisabled bool
	isAudited  bool
	periodLeft time.Duration // by the server's clock; never, if there is no period
}

// In each statement, @ stands for the extension's schema.
const (
	schemaSQL = `SELECT pg_catalog.quote_ident(n.nspname)
		FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace
		WHERE e.extname = 'id_gen'`
	describeSQL = `SELECT generator, status = 'DISABLED', audit,
		pg_catalog.date_part('epoch', period_ends_at - pg_catalog.clock_timestamp()) FROM @.id_describe($1)`
	reserveSQL = `SELECT first_id, last_id FROM @.id_reserve($1, $2)`
)

var nextSQL = [resultCount]string{
	resultInt64:  `SELECT @.id_next_int64($1)`,
	resultString: `SELECT @.id_next_string($1)`,
	resultUUID:   `SELECT @.id_next_uuid($1)::text`,
}

// Rows, since database/sql has no arrays.
var batchSQL = [resultCount]string{
	resultInt64:  `SELECT pg_catalog.unnest(@.id_next_batch_int64($1, $2))`,
	resultString: `SELECT pg_catalog.unnest(@.id_next_batch_string($1, $2))`,
	resultUUID:   `SELECT pg_catalog.unnest(@.id_next_batch_uuid($1, $2))::text`,
}

// database is the server, reached through a pool or a transaction.
type database struct {
	connection interface {
		QueryContext(ctx context.Context, query string, arguments ...any) (*sql.Rows, error)
		QueryRowContext(ctx context.Context, query string, arguments ...any) *sql.Row
	}
	schema *atomic.Pointer[string] // quoted; nil until it is looked up
}

// query calls scan for each row.
func (d database) query(ctx context.Context, statement string, scan func(*sql.Rows) error, arguments ...any) error {
	schema := d.schema.Load()
	if schema == nil {
		schema = new(string)
		err := d.connection.QueryRowContext(ctx, schemaSQL).Scan(schema)
		if errors.Is(err, sql.ErrNoRows) {
			return errorf(ErrInvalid, "the extension id_gen is not installed in this database")
		} else if err != nil {
			return err
		}
		d.schema.Store(schema)
	}
	rows, err := d.connection.QueryContext(ctx, strings.Replace(statement, "@", *schema, 1), arguments...)
	if state := sqlState(err); state == "42883" || state == "3F000" {
		// The extension may have been created again, in another schema.
		d.schema.Store(nil)
	}
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (d database) describe(ctx context.Context, ns Namespace) (description, error) {
	described := description{periodLeft: never}
	var seconds sql.NullFloat64
	err := d.query(ctx, describeSQL, func(rows *sql.Rows) error {
		return rows.Scan(&described.generator, &described.isDisabled, &described.isAudited, &seconds)
	}, string(ns))
	if seconds.Valid {
		described.periodLeft = larger(0, time.Duration(seconds.Float64*float64(time.Second)))
	}
	return described, err
}

func (d database) next(ctx context.Context, ns Namespace, as result) (runs, error) {
	return d.list(ctx, nextSQL[as], as, 1, string(ns))
}

func (d database) batch(ctx context.Context, ns Namespace, as result, size int64) (runs, error) {
	return d.list(ctx, batchSQL[as], as, size, string(ns), size)
}

// list runs a statement that has an ID in each row.
func (d database) list(ctx context.Context, statement string, as result, size int64, arguments ...any) (runs, error) {
	var ids run
	var number int64
	var text string
	err := d.query(ctx, statement, func(rows *sql.Rows) (err error) {
		ids.size++
		if as == resultInt64 {
			err = rows.Scan(&number)
			ids.numbers = append(ids.numbers, number)
		} else {
			err = rows.Scan(&text)
			ids.texts = append(ids.texts, text)
		}
		return err
	}, arguments...)
	return whole(runs{ids}, size, err)
}

func (d database) reserve(ctx context.Context, ns Namespace, size int64) (runs, error) {
	var ids runs
	err := d.query(ctx, reserveSQL, func(rows *sql.Rows) error {
		var first, last int64
		err := rows.Scan(&first, &last)
		ids = append(ids, run{first: first, size: last - first + 1})
		return err
	}, string(ns), size)
	return whole(ids, size, err)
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
