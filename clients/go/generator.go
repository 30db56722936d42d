// Package idgen draws IDs from a PostgreSQL server that has the extension id_gen, and answers from memory.
//
// It hands out only what the server gave or leased to it, and each ID once. An ID that it fetched and did not use is a gap.
package idgen

import (
	"context"
	"database/sql"
)

// Namespace is a name in the server's registry, such as "product.sku".
type Namespace string

// BatchSizeMax is the greatest size that NextBatchInt64 takes.
const BatchSizeMax = 10_000_000

// Generator issues IDs outside any transaction. Client and idgentest.Fake implement it.
type Generator interface {
	NextInt64(ctx context.Context, ns Namespace) (int64, error)
	NextString(ctx context.Context, ns Namespace) (string, error)
	NextBatchInt64(ctx context.Context, ns Namespace, size int) ([]int64, error)
}

// TxGenerator issues the IDs that commit or roll back with the caller's transaction. Client and idgentest.Fake
// implement it.
type TxGenerator interface {
	GaplessInt64(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (int64, error)
	GaplessString(ctx context.Context, tx *sql.Tx, ns Namespace, scope string) (string, error)
	Claim(ctx context.Context, tx *sql.Tx, ns Namespace, key, requestHash string) (Claim, error)
}

// Claim is the ID that belongs to an idempotency key.
type Claim struct {
	ID    int64  // 0 if the generator has no bigint
	Value string // the ID as text
	IsNew bool   // whether this call was the first with the key
}
