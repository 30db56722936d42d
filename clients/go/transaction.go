package idgen

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// GaplessInt64 takes the next GAPLESS number of a scope, which may be empty. A rollback of tx gives it back.
//
// tx must be on the client's database. The call is never buffered or retried: after an error, roll tx back.
func (c *Client) GaplessInt64(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (int64, error) {
	selection := fmt.Sprintf(`@.id_next_int64(%s, %s)`, literal(ns), literal(scope))
	return inTransaction(ctx, c, tx, ns, selection, oneColumn[int64])
}

// GaplessString is GaplessInt64 for the number's text.
func (c *Client) GaplessString(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (string, error) {
	selection := fmt.Sprintf(`@.id_next_string(%s, %s)`, literal(ns), literal(scope))
	return inTransaction(ctx, c, tx, ns, selection, oneColumn[string])
}

// Claim returns a new ID for a new key, and else that key's ID. If this call and the first both give a requestHash
// that is not empty, and the two differ, the error is ErrConflict. The rules for tx are those of GaplessInt64.
func (c *Client) Claim(ctx context.Context, tx *sql.Tx, ns Namespace, key, requestHash string) (Claim, error) {
	selection := fmt.Sprintf(`coalesce(id, 0), value, is_new FROM @.id_claim(%s, %s, nullif(%s, ''))`,
		literal(ns), literal(key), literal(requestHash))
	return inTransaction(ctx, c, tx, ns, selection, func(claim *Claim) []any {
		return []any{&claim.ID, &claim.Value, &claim.IsNew}
	})
}

func oneColumn[T any](value *T) []any { return []any{value} }

// inTransaction asks for a selection of one row.
func inTransaction[T any](
	ctx context.Context, c *Client, tx *sql.Tx, ns Namespace, selection string, columns func(*T) []any,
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
		server := database{callersTx{tx, &c.pool}, &c.schema}
		// Asked first, as an error aborts tx, and the pool may have no other connection to spare.
		described, err := server.describe(ctx, ns)
		if used := c.pool.txRoute.Load(); used != nil && used.arguments != nil && isDriversOwn(err) {
			// The route was found in a transaction of pgx, and this may be another driver's.
			c.pool.txRoute.Store(nil)
			described, err = server.describe(ctx, ns)
		}
		if err != nil {
			return value, err
		}
		n.isKnown.Store(true)
		err = server.query(ctx, selection, oneRow(columns(&value)...))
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
