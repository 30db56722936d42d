package tests

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"idgen"
)

func TestADisabledNamespaceStopsWithinMaxAge(t *testing.T) {
	const age = 500 * time.Millisecond
	server := startCluster(t, `'sku', 'SEGMENT'`)
	client, _ := server.client(idgen.Options{MinBatch: 1000, MaxAge: age})
	equal(t, must(client.NextInt64(ctx, "sku")), 1)
	server.exec(`UPDATE id_gen.id_namespace SET status = 'DISABLED'`)
	time.Sleep(age)
	is(t, errorOf(client.NextInt64(ctx, "sku")), idgen.ErrDisabled)

	server.exec(`UPDATE id_gen.id_namespace SET status = 'ENABLED'`)
	equal(t, must(client.NextInt64(ctx, "sku")), 1001)
}

func TestASnowflakeIsNoOlderThanMaxAge(t *testing.T) {
	const age = 200 * time.Millisecond
	server := startCluster(t, `'message', 'SNOWFLAKE'`)
	client, _ := server.client(idgen.Options{MinBatch: 1000, MaxAge: age})
	for call := 0; call < 10; call++ {
		// A snowflake's time is rounded down to its tick.
		oldest := time.Now().Add(-age - time.Millisecond)
		id := must(client.NextInt64(ctx, "message"))
		equal(t, server.value(`SELECT "I.D@s".id_time($1::bigint) >= $2`, id, oldest), "true")
		time.Sleep(age / 3)
	}
}

// The server's clock is days away from the client's.
func TestATextDoesNotKeepYesterdaysDate(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	setClock := func(offset time.Duration) {
		// Renamed into place, as the server reads the file for every clock reading.
		check(os.WriteFile(server.path("clock.new"), []byte(fmt.Sprintf("%+d", int(offset.Seconds()))), 0o644))
		check(os.Rename(server.path("clock.new"), server.path("clock")))
	}
	setClock(0)
	server.environment = []string{
		"LD_PRELOAD=/usr/$LIB/faketime/libfaketime.so.1", "FAKETIME_TIMESTAMP_FILE=" + server.path("clock"),
		"FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1",
	}
	server.create(`'receipt', 'SERIAL'`)
	today := func() string { return server.value(`SELECT to_char(clock_timestamp(), 'YYYYMMDD')`) }

	// On a loaded machine, midnight may come before the buffer is filled. The next round then allows longer.
	for lead := 2 * time.Second; ; lead *= 2 {
		client, _ := server.client(idgen.Options{MinBatch: 1000, MaxAge: time.Hour})
		midnight := time.Now().UTC().AddDate(0, 0, int(lead.Seconds())).Truncate(24 * time.Hour)
		setClock(time.Until(midnight) - lead)
		day := midnight.Format("20060102")
		text, number := must(client.NextString(ctx, "receipt")), must(client.NextInt64(ctx, "receipt"))
		if client.Stats()["receipt"].Buffered != 2*999 && lead < time.Minute {
			continue
		}
		equal(t, text[:8] < day && strconv.FormatInt(number, 10)[:8] < day, true)
		eventually(t, "it is midnight", func() bool { return today() == day })
		equal(t, must(client.NextString(ctx, "receipt")), day+"00000001")
		equal(t, strconv.FormatInt(must(client.NextInt64(ctx, "receipt")), 10), day+"00001001")
		return
	}
}
