// Package tests runs the client against real servers. It is a module of its own, as it needs a driver.
package tests

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"

	"idgen"
)

var ctx = context.Background()

// check and must are for what a test sets up.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf(_ any, err error) error { return err }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func is(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out before " + what)
		}
	}
}

func open(address string) *sql.DB { return must(sql.Open("postgres", address)) }

// exec and value run as the superuser.
func (c *cluster) exec(statement string) {
	db := open(c.address("postgres"))
	defer db.Close()
	must(db.Exec(statement))
}

func (c *cluster) value(query string, arguments ...any) (value string) {
	db := open(c.address("postgres"))
	defer db.Close()
	check(db.QueryRow(query, arguments...).Scan(&value))
	return value
}

// client connects as an ordinary role.
func (c *cluster) client(options idgen.Options) (*idgen.Client, *sql.DB) {
	db := open(c.address("app"))
	return newClient(c.t, db, options), db
}

func newClient(t *testing.T, db *sql.DB, options idgen.Options) *idgen.Client {
	if options.RetryFor == 0 {
		options.RetryFor = time.Minute // for a loaded machine
	}
	client := must(idgen.New(db, options))
	t.Cleanup(func() {
		client.Close()
		// Close waits for connections that are busy, which those to a frozen server are until it is killed.
		go db.Close()
	})
	return client
}
