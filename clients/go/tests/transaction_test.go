package tests

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"idgen"
)

// rolledBack runs a call in a transaction of its own.
func rolledBack(db *sql.DB, call func(*sql.Tx) (any, error)) error {
	tx := must(db.Begin())
	defer tx.Rollback()
	return errorOf(call(tx))
}

func TestGaplessNumbersShareTheFateOfTheTransaction(t *testing.T) {
	server := startCluster(t, `'invoice', 'GAPLESS', prefix => 'INV', options => '{"period": "never", "width": 3}'`)
	client, db := server.client(idgen.Options{})
	// The client must need no connection beside the caller's.
	db.SetMaxOpenConns(1)
	const scope = `o'brien, "co"`
	tx := must(db.Begin())
	equal(t, must(client.GaplessInt64(ctx, tx, "invoice", scope)), 1)
	check(tx.Rollback())
	is(t, errorOf(client.GaplessInt64(ctx, tx, "invoice", scope)), idgen.ErrInvalid)

	tx = must(db.Begin())
	equal(t, must(client.GaplessString(ctx, tx, "invoice", scope)), "INV001")
	equal(t, must(client.GaplessString(ctx, tx, "invoice", scope)), "INV002")
	equal(t, must(client.GaplessString(ctx, tx, "invoice", "")), "INV001")
	check(tx.Commit())
	equal(t, server.value(`SELECT last_value FROM id_gen.id_counter WHERE scope = $1`, scope), "2")

	tx = must(db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))
	is(t, errorOf(client.GaplessInt64(ctx, tx, "invoice", "")), idgen.ErrInvalid)
	check(tx.Rollback())

	server.exec(`UPDATE id_gen.id_namespace SET status = 'DISABLED'`)
	for ns, want := range map[idgen.Namespace]error{"invoice": idgen.ErrDisabled, "absent": idgen.ErrUnknown} {
		is(t, rolledBack(db, func(tx *sql.Tx) (any, error) { return client.GaplessInt64(ctx, tx, ns, "") }), want)
	}
}

func TestAClaimGivesAKeyOneID(t *testing.T) {
	client, db := startCluster(t, `'pay', 'SEGMENT', prefix => 'pay'`, `'job', 'KSUID'`).client(idgen.Options{})
	check(rolledBack(db, func(tx *sql.Tx) (any, error) { return client.Claim(ctx, tx, "pay", "key", "1 EUR") }))

	tx := must(db.Begin())
	equal(t, must(client.Claim(ctx, tx, "pay", "key", "25 EUR")), idgen.Claim{ID: 2, Value: "pay_2", IsNew: true})
	equal(t, must(client.Claim(ctx, tx, "pay", "key", "")), idgen.Claim{ID: 2, Value: "pay_2"})
	job := must(client.Claim(ctx, tx, "job", "key", ""))
	equal(t, job.ID == 0 && len(job.Value) == 27, true)
	check(tx.Commit())

	for key, want := range map[string]error{"key": idgen.ErrConflict, "": idgen.ErrInvalid} {
		is(t, rolledBack(db, func(tx *sql.Tx) (any, error) { return client.Claim(ctx, tx, "pay", key, "99 EUR") }), want)
	}
}

func TestTheWaitForACounterEndsWithItsContext(t *testing.T) {
	client, db := startCluster(t, `'invoice', 'GAPLESS'`).client(idgen.Options{})
	holder := must(db.Begin())
	defer holder.Rollback()
	must(client.GaplessInt64(ctx, holder, "invoice", ""))
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	err := rolledBack(db, func(tx *sql.Tx) (any, error) { return client.GaplessInt64(brief, tx, "invoice", "") })
	is(t, err, context.DeadlineExceeded)
}
