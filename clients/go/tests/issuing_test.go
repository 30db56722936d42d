package tests

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/lib/pq"

	"idgen"
)

func TestEachGeneratorIssuesWhatTheServerCanRead(t *testing.T) {
	server := startCluster(t)
	client, _ := server.client(idgen.Options{})
	const identify = `SELECT count(*) FROM unnest($2::text[]) value, "I.D@s".id_identify(value) WHERE namespace = $1`
	for generator, other := range map[string]string{
		"segment": "bigint", "code": "bigint", "serial": "bigint", "snowflake": "bigint", "business": "bigint",
		"ulid": "uuid", "uuidv7": "uuid", "uuidv4": "uuid", "typeid": "uuid", "ksuid": "", "nanoid": "",
	} {
		server.value(`SELECT id_gen.register($1, $1, usage_role => 'app')`, generator)
		ns, seen := idgen.Namespace(generator), map[any]bool{}
		var texts, uuids pq.StringArray
		for len(texts) < 100 {
			texts = append(texts, must(client.NextString(ctx, ns)))
			seen[texts[len(texts)-1]] = true
			if other == "uuid" {
				uuids = append(uuids, must(client.NextUUID(ctx, ns)))
			} else if other == "bigint" {
				for _, id := range append(must(client.NextBatchInt64(ctx, ns, 2)), must(client.NextInt64(ctx, ns))) {
					seen[id] = true
				}
			}
		}
		equal(t, server.value(identify, generator, texts), "100")
		if other == "bigint" {
			equal(t, len(seen), 400)
		} else {
			equal(t, len(seen), 100)
			is(t, errorOf(client.NextInt64(ctx, ns)), idgen.ErrInvalid)
		}
		if other == "uuid" {
			equal(t, server.value(`SELECT count(DISTINCT id) FROM unnest($1::uuid[]) id`, uuids), "100")
		} else {
			is(t, errorOf(client.NextUUID(ctx, ns)), idgen.ErrInvalid)
		}
	}
}

func TestTextsKeepEveryCharacter(t *testing.T) {
	server := startCluster(t, `'odd', 'SEGMENT', options => '{"format": "发票, \"\\''{{ {n} }}"}'`)
	client, _ := server.client(idgen.Options{MinBatch: 3})
	for n := 1; n <= 5; n++ {
		equal(t, must(client.NextString(ctx, "odd")), fmt.Sprintf(`发票, "\'{ %d }`, n))
	}
}

func TestABatchLargerThanAnyBufferComesWhole(t *testing.T) {
	client, _ := startCluster(t, `'sku', 'SEGMENT'`).client(idgen.Options{})
	ids := must(client.NextBatchInt64(ctx, "sku", 100_001))
	equal(t, [3]int64{int64(len(ids)), ids[0], ids[100_000]}, [3]int64{100_001, 1, 100_001})
	equal(t, must(client.NextInt64(ctx, "sku")), 100_002)
}

func TestTheVeryLastIDsAreHandedOut(t *testing.T) {
	server := startCluster(t, `'few', 'SEGMENT', max_capacity => 777`, `'text', 'SEGMENT', max_capacity => 777`)
	client, _ := server.client(idgen.Options{MinBatch: 500, MaxAge: time.Hour})
	is(t, errorOf(client.NextBatchInt64(ctx, "few", 778)), idgen.ErrExhausted)
	for want := int64(1); want <= 777; want++ {
		equal(t, must(client.NextInt64(ctx, "few")), want)
		equal(t, must(client.NextString(ctx, "text")), fmt.Sprint(want))
	}
	is(t, errorOf(client.NextInt64(ctx, "few")), idgen.ErrExhausted)
	is(t, errorOf(client.NextString(ctx, "text")), idgen.ErrExhausted)

	server.exec(`UPDATE id_gen.id_namespace SET max_capacity = 778`)
	equal(t, must(client.NextInt64(ctx, "few")), 778)
}

func TestEachRefusalHasItsError(t *testing.T) {
	server := startCluster(t, `'coupon', 'CODE'`, `'invoice', 'GAPLESS'`, `'key', 'COMPOSITE'`, `'sku', 'SEGMENT'`,
		`'sharded', 'SNOWFLAKE', options => '{"layout": "time=41 worker=5 sequence=10 shard=7"}'`)
	client, _ := server.client(idgen.Options{})
	for ns, want := range map[idgen.Namespace]error{
		"absent": idgen.ErrUnknown, "sku'); --": idgen.ErrUnknown, "coupon": idgen.ErrDenied,
		"invoice": idgen.ErrInvalid, "key": idgen.ErrInvalid, "sharded": idgen.ErrInvalid,
	} {
		is(t, errorOf(client.NextString(ctx, ns)), want)
		is(t, errorOf(client.NextBatchInt64(ctx, ns, 200_000)), want)
	}
	equal(t, server.value(`SELECT count(*) FROM id_gen.id_counter`), "0")
	var cause *pq.Error
	equal(t, errors.As(errorOf(client.NextInt64(ctx, "absent")), &cause) && cause.Hint != "", true)

	stranger := newClient(t, open(server.address("stranger")), idgen.Options{})
	is(t, errorOf(stranger.NextInt64(ctx, "sku")), idgen.ErrDenied)
	elsewhere := newClient(t, open(server.address("app")+" dbname=template1"), idgen.Options{})
	is(t, errorOf(elsewhere.NextInt64(ctx, "sku")), idgen.ErrInvalid)

	// A hand-over has the SQLSTATE of DISABLED.
	server.exec(`SELECT id_gen.hand_over()`)
	impatient, _ := server.client(idgen.Options{RetryFor: time.Millisecond})
	err := errorOf(impatient.NextInt64(ctx, "sku"))
	is(t, err, idgen.ErrUnavailable)
	equal(t, errors.As(err, &cause) && cause.Code == "55000" && !errors.Is(err, idgen.ErrDisabled), true)
}

func TestAnAuditedNamespaceLogsEachIDThatIsHandedOutAndNoOther(t *testing.T) {
	server := startCluster(t, `'pay', 'SEGMENT', prefix => 'pay', audit => true`)
	client, _ := server.client(idgen.Options{MinBatch: 100})
	must(client.NextInt64(ctx, "pay"))
	must(client.NextInt64(ctx, "pay"))
	must(client.NextString(ctx, "pay"))
	must(client.NextBatchInt64(ctx, "pay", 3))
	const log = `SELECT string_agg(issued_value, ' ' ORDER BY created_at) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'`
	equal(t, server.value(log), "1 2 pay_3 4..6")
	equal(t, client.Stats()["pay"].Buffered, 0)
}
