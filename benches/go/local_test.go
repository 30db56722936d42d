package main

import (
	"context"
	"database/sql"
	"testing"

	"github.com/bwmarrin/snowflake"

	"idgen"
)

// Both have 19 bits of sequence, so that those are not the limit.
func BenchmarkLocal(b *testing.B) {
	db := must(sql.Open("postgres", "sslmode=disable"))
	must(db.Exec(`CREATE EXTENSION IF NOT EXISTS id_gen; SELECT id_gen.set_aside_workers('local', 4)
		FROM id_gen.register('local', 'SNOWFLAKE', options => '{"layout": "time=41 worker=3 sequence=19"}')`))
	client := must(idgen.New(db, idgen.Options{Local: []idgen.Namespace{"local"}}))
	defer client.Close()
	ctx := context.Background()
	must(client.NextInt64(ctx, "local"))
	snowflake.NodeBits, snowflake.StepBits = 3, 19
	node := must(snowflake.NewNode(1))
	for round := 0; round < 3; round++ {
		b.Run("id_gen", func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				must(client.NextInt64(ctx, "local"))
			}
		})
		b.Run("bwmarrin", func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				node.Generate()
			}
		})
	}
	if refills := client.Stats()["local"].Refills; refills > 0 {
		b.Fatalf("%d refills came from the server", refills)
	}
}
