package idgen

// Where a request runs: on a connection of the client's pool, or in the caller's transaction.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
)

type connection interface {
	send(ctx context.Context, r request) error
}

type pool struct {
	db    *sql.DB
	route atomic.Pointer[route] // nil until it is found
	// The callers' transactions may come from another pool, with another driver.
	txRoute atomic.Pointer[route]
}

func (p *pool) send(ctx context.Context, r request) error {
	// After a restart or a switchover, each idle connection fails once, before it has run anything.
	for spare := p.db.Stats().Idle; ; spare-- {
		conn, err := p.db.Conn(ctx)
		if err != nil {
			return err
		}
		hasRows, watched := false, r
		watched.onRow = func(scan scanner) error { hasRows = true; return r.onRow(scan) }
		err = p.sendAndRelease(ctx, conn, watched)
		if isStale := errors.Is(err, driver.ErrBadConn) || sqlState(err) == stateReadOnly; !isStale || hasRows || spare <= 0 {
			return err
		}
	}
}

func (p *pool) sendAndRelease(ctx context.Context, conn *sql.Conn, r request) (err error) {
	isReusable := false
	defer func() {
		if isReusable {
			conn.Close()
		} else {
			// This closes the connection for good. It would wait without end if the driver has panicked in a query.
			go conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}()
	isInTransaction := false
	// Not BeginTx, for which lib/pq asks for READ WRITE, and a standby refuses that.
	transact := func(work func() error) error {
		isInTransaction = true
		if _, err := conn.ExecContext(ctx, "BEGIN"); err != nil {
			return err
		}
		err, end := work(), "COMMIT"
		if err != nil {
			end = "ROLLBACK"
		}
		_, endErr := conn.ExecContext(ctx, end)
		isInTransaction = endErr != nil
		if err != nil {
			return err
		}
		return endErr
	}

	found := p.route.Load()
	if found == nil {
		err = transact(func() (err error) {
			found, err = findRoute(ctx, conn, p.db.Driver())
			return err
		})
	}
	if err == nil {
		p.route.Store(found)
		if found.isDirect {
			err = found.send(ctx, conn, r)
		} else {
			err = transact(func() error { return found.send(ctx, conn, r) })
		}
	}
	// A standby may be a primary that was demoted, and a new connection may reach its successor.
	isReusable = !isInTransaction && (err == nil || sqlState(err) != "" && sqlState(err) != stateReadOnly)
	return err
}

type callersTx struct {
	tx   *sql.Tx
	pool *pool
}

func (c callersTx) send(ctx context.Context, r request) (err error) {
	found := c.pool.txRoute.Load()
	if found == nil {
		if found, err = findRoute(ctx, c.tx, c.pool.db.Driver()); err != nil {
			return err
		}
		c.pool.txRoute.Store(found)
	}
	return found.send(ctx, c.tx, r)
}
