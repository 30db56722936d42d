package idgen

// Between two transactions, a pooler may give a connection another server process. So a request must be prepared and
// run within one, and must neither rely on a prepared statement nor leave one behind. With their defaults, lib/pq
// prepares and runs in two transactions when there are parameters, and pgx keeps every statement.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
)

// session is a *sql.Conn or a *sql.Tx.
type session interface {
	QueryContext(ctx context.Context, query string, arguments ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// route is how a driver is given requests.
type route struct {
	// If it holds, the driver sends a request in one round trip, and keeps no statement. If not, as with pgx behind
	// a wrapper, each request is prepared, run and closed within a transaction.
	isDirect  bool
	arguments []any // for the driver itself
}

// The simple protocol's portal is the only one that pg_cursors does not show.
const isSimpleSQL = `NOT EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE name = '')`

// findRoute needs a session that is in a transaction. It watches what the driver does, as a wrapper hides its type.
func findRoute(ctx context.Context, s session, pool driver.Driver) (*route, error) {
	var isSimple bool
	try := func(arguments ...any) error {
		probe, err := newRequest(isSimpleSQL, oneRow(&isSimple))
		if err != nil {
			return err
		}
		return probe.read(s.QueryContext(ctx, probe.text, arguments...))
	}
	if mode := pgxExecMode(pool); mode != nil {
		// A session that is not pgx's own refuses the mode before it runs anything.
		if err := try(mode); !isDriversOwn(err) {
			return &route{isDirect: true, arguments: []any{mode}}, err
		}
	}
	err := try()
	return &route{isDirect: isSimple}, err
}

// send needs a session that is in a transaction, unless the route is direct.
func (r *route) send(ctx context.Context, s session, request request) (err error) {
	if r.isDirect {
		return request.read(s.QueryContext(ctx, request.text, r.arguments...))
	}
	statement, err := s.PrepareContext(ctx, request.text)
	if err != nil {
		return err
	}
	err = request.read(statement.QueryContext(ctx))
	if closeErr := statement.Close(); err == nil {
		return closeErr
	}
	return err
}

// pgxExecMode returns pgx.QueryExecModeExec, or nil for another driver. As a query's first argument, it makes pgx
// send that query in one round trip. Reflection spares every user a dependency on pgx.
func pgxExecMode(d driver.Driver) any {
	t := reflect.TypeOf(d)
	if t == nil || t.Kind() != reflect.Pointer || t.Elem().PkgPath() != "github.com/jackc/pgx/v5/stdlib" {
		return nil
	}
	for _, name := range []string{"configs", "DefaultQueryExecMode"} {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return nil
		}
		field, isFound := t.FieldByName(name)
		if !isFound {
			return nil
		}
		t = field.Type
	}
	mode := reflect.New(t).Elem()
	for value := int64(0); value < 16 && mode.CanInt(); value++ {
		if mode.SetInt(value); fmt.Sprint(mode.Interface()) == "exec" {
			return mode.Interface()
		}
	}
	return nil
}
