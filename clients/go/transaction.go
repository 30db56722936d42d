package idgen

import (
	"context"
	"database/sql"
	"errors"
)

// GaplessInt64 takes the next GAPLESS number of a scope, which may be empty. A rollback of tx gives it back.
//
// tx must be on the client's database. The call is never buffered or retried: after an error, roll tx back.
func (c *Client) GaplessInt64(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (int64, error) {
	return inTransaction(ctx, c, tx, ns, `SELECT @.id_next_int64($1, $2)`, scanOne[int64], scope)
}

// GaplessString is GaplessInt64 for the number's text.
func (c *Client) GaplessString(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (string, error) {
	return inTransaction(ctx, c, tx, ns, `SELECT @.id_next_string($1, $2)`, scanOne[string], scope)
}

// Claim returns a new ID for a new key, and else that key's ID. If this call and the first both give a requestHash
// that is not empty, and the two differ, the error is ErrConflict. The rules for tx are those of GaplessInt64.
func (c *Client) Claim(ctx context.Context, tx *sql.Tx, ns Namespace, key, requestHash string) (Claim, error) {
	const statement = `SELECT coalesce(id, 0), value, is_new FROM @.id_claim($1, $2, nullif($3, ''))`
	return inTransaction(ctx, c, tx, ns, statement, func(rows *sql.Rows, claim *Claim) error {
		return rows.Scan(&claim.ID, &claim.Value, &claim.IsNew)
	}, key, requestHash)
}

func scanOne[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// inTransaction runs a statement of one row, whose first parameter is the namespace.
func inTransaction[T any](
	ctx context.Context, c *Client, tx *sql.Tx, ns Namespace,
	statement string, scan func(*sql.Rows, *T) error, arguments ...any,
) (T, error) {
	var none T
	n, err := c.begin(ctx, ns)
	if err == nil && tx == nil {
		err = errorf(ErrInvalid, "tx is nil")
	}
	if err != nil {
		return none, c.failed(n, ns, err)
	}
	n.counts.waits.Add(1)
	n.counts.requests.Add(1)
	value, err := await(ctx, func() (value T, err error) {
		server := database{tx, &c.schema}
		// Asked first, as an error aborts tx, and the pool may have no other connection to spare.
		described, err := server.describe(ctx, ns)
		if err != nil {
			return value, err
		}
		n.isKnown.Store(true)
		scanValue := func(rows *sql.Rows) error { return scan(rows, &value) }
		err = server.query(ctx, statement, scanValue, append([]any{string(ns)}, arguments...)...)
		if described.isDisabled && sqlState(err) == stateNotReady {
			err = &failure{ErrDisabled, err}
		}
		return value, err
	})
	switch {
	case err == nil:
		n.counts.issued.Add(1)
		return value, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, sql.ErrTxDone) || sqlState(err) == stateReadOnly:
		err = &failure{ErrInvalid, err}
	default:
		err = classify(err)
	}
	return none, c.failed(n, ns, err)
}
