package tests

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lib/pq"

	"idgen"
)

func TestNoIDRepeatsThroughCrashes(t *testing.T) {
	server := startCluster(t, loadRegistrations...)
	load := startLoad(t, func(options idgen.Options) *idgen.Client {
		client, _ := server.client(options)
		return client
	})
	load.awaitProgress()
	for crash := 0; crash < 2; crash++ {
		server.kill()
		if crash == 0 {
			load.awaitOpenBreakers()
		}
		server.start()
		load.awaitProgress()
	}
}

// movable is an address that moves in a failover.
type movable struct{ to atomic.Pointer[cluster] }

func (m *movable) Driver() driver.Driver { return pq.Driver{} }

func (m *movable) Connect(context.Context) (driver.Conn, error) {
	return pq.Open(m.to.Load().address("app"))
}

func TestNoIDRepeatsThroughAFailover(t *testing.T) {
	primary := startCluster(t, loadRegistrations...)
	standby := primary.startStandby()
	primary.exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
	primary.exec(`SELECT pg_reload_conf()`)
	eventually(t, "the standby is synchronous", func() bool {
		return primary.value(`SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'`) == "1"
	})
	var address movable
	address.to.Store(primary)
	load := startLoad(t, func(options idgen.Options) *idgen.Client { return newClient(t, sql.OpenDB(&address), options) })
	load.awaitProgress()

	// The clients reach the standby before it is promoted.
	address.to.Store(standby)
	primary.kill()
	load.awaitOpenBreakers()
	equal(t, standby.value(`SELECT pg_promote()`), "true")
	load.awaitProgress()
}

func TestADeadServersBufferIsServedAndThenItsBreakerOpens(t *testing.T) {
	server := startCluster(t, `'sku', 'SEGMENT'`)
	client, _ := server.client(idgen.Options{
		MinBatch: 100, MaxAge: time.Hour, RetryFor: 100 * time.Millisecond, ProbeInterval: time.Hour,
	})
	must(client.NextInt64(ctx, "sku"))
	server.kill()
	for call := 0; call < 99; call++ {
		must(client.NextInt64(ctx, "sku"))
	}
	is(t, errorOf(client.NextInt64(ctx, "sku")), idgen.ErrUnavailable)
	before := client.Stats()["sku"]
	equal(t, before.IsBreakerOpen, true)
	is(t, errorOf(client.NextInt64(ctx, "sku")), idgen.ErrUnavailable)
	equal(t, client.Stats()["sku"].Requests, before.Requests)
}

func TestACallRidesOutALostConnectionAndALockedTable(t *testing.T) {
	server := startCluster(t, `'sku', 'SEGMENT'`, `'new', 'SEGMENT'`)
	server.exec(`ALTER ROLE app SET id_gen.wait_timeout = '50ms'`)
	client, _ := server.client(idgen.Options{MaxBatch: 1})
	must(client.NextInt64(ctx, "sku"))
	equal(t, server.value(`SELECT bool_and(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE usename = 'app'`), "true")
	must(client.NextBatchInt64(ctx, "sku", 2))

	admin := open(server.address("postgres"))
	defer admin.Close()
	lock := must(admin.Begin())
	defer lock.Rollback()
	must(lock.Exec(`LOCK id_gen.id_segment`))
	impatient, _ := server.client(idgen.Options{RetryFor: time.Millisecond})
	var cause *pq.Error
	equal(t, errors.As(errorOf(impatient.NextInt64(ctx, "new")), &cause) && cause.Code == "55P03", true)

	done := make(chan error, 1)
	go func() { done <- errorOf(client.NextInt64(ctx, "new")) }()
	eventually(t, "the call retries", func() bool { return client.Stats()["new"].Retries >= 2 })
	check(lock.Rollback())
	is(t, <-done, nil)
}

// The driver itself does not return while the server is frozen.
func TestEachWaitForAFrozenServerEndsWithItsContext(t *testing.T) {
	server := startCluster(t, `'sku', 'SEGMENT'`, `'pay', 'SEGMENT', audit => true`)
	client, db := server.client(idgen.Options{RequestTimeout: time.Hour, MaxAge: time.Hour})
	must(client.NextInt64(ctx, "pay"))
	tx := must(db.Begin())
	server.signal(syscall.SIGSTOP)
	for _, call := range []func(context.Context) error{
		func(brief context.Context) error { return errorOf(client.NextInt64(brief, "sku")) },
		func(brief context.Context) error { return errorOf(client.NextInt64(brief, "pay")) },
		func(brief context.Context) error { return errorOf(client.Claim(brief, tx, "sku", "key", "")) },
	} {
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		is(t, call(brief), context.DeadlineExceeded)
		cancel()
	}
	impatient, _ := server.client(idgen.Options{RequestTimeout: 50 * time.Millisecond, RetryFor: time.Millisecond})
	is(t, errorOf(impatient.NextInt64(ctx, "sku")), idgen.ErrUnavailable)

	server.signal(syscall.SIGCONT)
	equal(t, must(client.NextInt64(ctx, "sku")) > 0, true)
}
