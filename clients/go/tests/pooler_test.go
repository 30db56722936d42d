package tests

// A real PgBouncer in transaction mode, and each driver with its default settings.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"idgen"
)

const (
	poolSize = 3
	// Each transaction gets the next of the pooler's connections, even if there is only one caller.
	roundRobin = "server_round_robin = 1"
)

// startPooler takes further lines for pgbouncer.ini, and returns the pooler's address.
func (c *cluster) startPooler(t *testing.T, lines ...string) string {
	directory := serverDirectory()
	settings := fmt.Sprintf(`[databases]
postgres = host=%s port=5432 user=app
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = any
pool_mode = transaction
default_pool_size = %d
ignore_startup_parameters = extra_float_digits
%s
`, c.directory, directory, poolSize, strings.Join(lines, "\n"))
	check(os.WriteFile(directory+"/pgbouncer.ini", []byte(settings), 0o644))
	pooler := serverCommand("pgbouncer", "--quiet", directory+"/pgbouncer.ini")
	check(pooler.Start())
	t.Cleanup(func() {
		pooler.Process.Kill()
		pooler.Wait()
		os.RemoveAll(directory)
	})
	address := (&cluster{directory: directory}).address("app")
	db := open(address)
	defer db.Close()
	eventually(t, "the pooler takes connections", func() bool { return db.Ping() == nil })
	preparedStatements(address) // opens all of the pool
	return address
}

// preparedStatements counts those of all the pooler's connections to the server.
func preparedStatements(address string) (sum int) {
	db := open(address)
	defer db.Close()
	for range poolSize {
		tx := must(db.Begin())
		defer tx.Rollback()
		var count int
		check(tx.QueryRow(`SELECT count(*) FROM pg_prepared_statements`).Scan(&count))
		sum += count
	}
	return sum
}

// wrapper stands between database/sql and a driver, as tracing libraries do.
type wrapper struct {
	inner    driver.Driver
	address  string
	isHidden bool
}

type wrappedConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
}

func (w wrapper) Connect(context.Context) (driver.Conn, error) {
	conn, err := w.inner.Open(w.address)
	if err != nil {
		return nil, err
	}
	return struct{ wrappedConn }{conn.(wrappedConn)}, nil
}

func (w wrapper) Driver() driver.Driver {
	if w.isHidden {
		return struct{ driver.Driver }{w.inner}
	}
	return w.inner
}

func openPgx(address string) *sql.DB { return must(sql.Open("pgx", address)) }

func openWrapped(inner driver.Driver, isHidden bool) func(string) *sql.DB {
	return func(address string) *sql.DB { return sql.OpenDB(wrapper{inner, address, isHidden}) }
}

var drivers = []struct {
	name string
	open func(address string) *sql.DB
	// Whether the driver keeps the statement with which the client finds out how to use it.
	keepsProbe bool
}{
	{"pq", open, false},
	{"pgx", openPgx, false},
	{"hidden_pq", openWrapped(&pq.Driver{}, true), false},
	{"hidden_pgx", openWrapped(stdlib.GetDefaultDriver(), true), true},
	{"wrapped_pgx", openWrapped(stdlib.GetDefaultDriver(), false), true},
}

func TestNoIDRepeatsThroughAPooler(t *testing.T) {
	server := startCluster(t, `'pay', 'SEGMENT', audit => true`, `'sku', 'SEGMENT'`)
	// The texts then begin with the same eight bytes, so two that are misread as a bigint are a repeat.
	server.exec(`SELECT id_gen.advance(name, 1000000000000) FROM unnest('{pay,sku}'::text[]) name`)
	for _, each := range drivers {
		t.Run(each.name, func(t *testing.T) {
			client := newClient(t, each.open(server.startPooler(t)), idgen.Options{MaxBatch: 2, RetryFor: time.Second})
			for _, ns := range []idgen.Namespace{"pay", "sku"} {
				mixCalls(t, client, ns)
				equal(t, client.Stats()[ns].Retries, 0)
			}
		})
	}
}

// mixCalls takes numbers and texts from several goroutines. An error or a repeat fails the test.
func mixCalls(t *testing.T, client *idgen.Client, ns idgen.Namespace) {
	const goroutines, rounds = 8, 25
	load := &load{t: t, seen: map[issued]bool{}}
	is(t, errorOf(client.NextInt64(ctx, ns)), nil)
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			for range rounds {
				id, err := client.NextInt64(ctx, ns)
				text, textErr := client.NextString(ctx, ns)
				number, _ := strconv.ParseInt(text, 10, 64)
				if !record(load, ns, err, id) || !record(load, ns, textErr, number) {
					return
				}
			}
		})
	}
	group.Wait()
	equal(t, len(load.seen), 2*goroutines*rounds)
}

func TestEachRequestIsRightThroughAPooler(t *testing.T) {
	server := startCluster(t)
	for _, each := range drivers {
		t.Run(each.name, func(t *testing.T) {
			register := func(name, arguments string) idgen.Namespace {
				name = each.name + "." + name
				server.exec(fmt.Sprintf(`SELECT id_gen.register('%s', %s)`, name, arguments))
				return idgen.Namespace(name)
			}
			prefix := strings.ReplaceAll(each.name, "_", "")
			sku, message := register("sku", `'SEGMENT'`), register("message", `'SNOWFLAKE'`)
			invoice := register("invoice", `'GAPLESS', options => '{"period": "never", "width": 3}'`)
			pay := register("pay", `'SEGMENT', audit => true, prefix => '`+prefix+`'`)
			row, logged := register("row", `'UUIDV7'`), register("logged", `'UUIDV4', audit => true`)
			address := server.startPooler(t, roundRobin)
			db := each.open(address)
			// One connection then meets each of the server's processes.
			db.SetMaxOpenConns(1)
			client := newClient(t, db, idgen.Options{MaxBatch: 1, MaxAge: time.Nanosecond, RetryFor: time.Millisecond})

			for round := int64(0); round < 2*poolSize; round++ {
				equal(t, must(client.NextInt64(ctx, sku)), 4*round+1)
				equal(t, must(client.NextString(ctx, sku)), fmt.Sprint(4*round+2))
				equal(t, [2]int64(must(client.NextBatchInt64(ctx, sku, 2))), [2]int64{4*round + 3, 4*round + 4})
				equal(t, must(client.NextInt64(ctx, message)) > 1<<40, true)
				equal(t, must(client.NextUUID(ctx, row))[14], '7')
				equal(t, must(client.NextUUID(ctx, logged))[14], '4')
				equal(t, must(client.NextInt64(ctx, pay)), 3*round+1)
				equal(t, must(client.NextString(ctx, pay)), fmt.Sprintf("%s_%d", prefix, 3*round+2))
				is(t, errorOf(client.NextInt64(ctx, "absent")), idgen.ErrUnknown)
				is(t, errorOf(client.NextInt64(ctx, row)), idgen.ErrInvalid)

				tx := must(db.Begin())
				equal(t, must(client.GaplessInt64(ctx, tx, invoice, "a")), round+1)
				equal(t, must(client.GaplessString(ctx, tx, invoice, "b")), fmt.Sprintf("%03d", round+1))
				key, id := fmt.Sprint("key", round), 3*round+3
				want := idgen.Claim{ID: id, Value: fmt.Sprintf("%s_%d", prefix, id), IsNew: true}
				equal(t, must(client.Claim(ctx, tx, pay, key, "25 EUR")), want)
				check(tx.Commit())
				conflict := func(tx *sql.Tx) (any, error) { return client.Claim(ctx, tx, pay, key, "99 EUR") }
				is(t, rolledBack(db, conflict), idgen.ErrConflict)
			}
			probes := 0
			if each.keepsProbe {
				probes = 2 // of the pool, and of the transactions
			}
			equal(t, preparedStatements(address), probes)
		})
	}
}

func TestATransactionMayBeOfAnotherDriverThanThePool(t *testing.T) {
	server := startCluster(t, `'invoice', 'GAPLESS', options => '{"period": "never"}'`)
	address := server.startPooler(t, roundRobin)
	pools := []*sql.DB{openPgx(address), open(address)}
	for i, pool := range pools {
		client := newClient(t, pool, idgen.Options{})
		for round := range 2 * poolSize {
			tx := must(pools[round%2].Begin())
			equal(t, must(client.GaplessInt64(ctx, tx, "invoice", fmt.Sprint(i))), int64(round+1))
			check(tx.Commit())
		}
	}
}

func TestAUsersTextStaysText(t *testing.T) {
	server := startCluster(t, `'invoice', 'GAPLESS', options => '{"period": "never"}'`, `'pay', 'SEGMENT'`)
	texts := []string{`'); SELECT 1; --`, `\'`, `\`, `$1 $$ @ %s ?`, `/* "`, "发票\n"}
	for _, conforming := range []string{"on", "off"} {
		for _, each := range drivers {
			db := each.open(server.address("app") + " options='-c standard_conforming_strings=" + conforming + "'")
			client := newClient(t, db, idgen.Options{})
			for _, text := range texts {
				is(t, errorOf(client.NextInt64(ctx, idgen.Namespace(text))), idgen.ErrUnknown)
				text = each.name + conforming + text
				tx := must(db.Begin())
				equal(t, must(client.GaplessInt64(ctx, tx, "invoice", text)), 1)
				claim := must(client.Claim(ctx, tx, "pay", text, text))
				check(tx.Commit())
				// The same texts as parameters mean the same scope, key and hash.
				equal(t, server.value(`SELECT "I.D@s".id_next_int64('invoice', $1)`, text), "2")
				equal(t, server.value(`SELECT value FROM "I.D@s".id_claim('pay', $1, $1)`, text), claim.Value)
			}
			for _, text := range []string{"a\x00b", "\xff"} {
				gapless := func(tx *sql.Tx) (any, error) { return client.GaplessInt64(ctx, tx, "invoice", text) }
				is(t, rolledBack(db, gapless), idgen.ErrInvalid)
			}
			db.Close()
		}
	}
}

func TestIdleConnectionsThatDiedCostNoRetry(t *testing.T) {
	server := startCluster(t, `'pay', 'SEGMENT', audit => true`)
	client, db := server.client(idgen.Options{})
	must(client.NextInt64(ctx, "pay"))
	db.SetMaxIdleConns(10)
	var conns []*sql.Conn
	for range 10 {
		conns = append(conns, must(db.Conn(ctx)))
	}
	for _, conn := range conns {
		check(conn.Close())
	}
	server.exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'app'`)
	equal(t, must(client.NextInt64(ctx, "pay")), 2)
	equal(t, client.Stats()["pay"].Retries, 0)
}
