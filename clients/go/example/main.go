// This example keeps its orders in a database that has no extension, and draws their IDs from one that has id_gen.
//
// Usage: example IDS_CONNECTION_STRING DATA_CONNECTION_STRING
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	_ "github.com/lib/pq"

	"idgen"
)

const (
	orderID idgen.Namespace = "shop.order"
	orderNo idgen.Namespace = "shop.order_no"
)

// placeOrder takes the interface, so that a unit test can pass an idgentest.Fake.
func placeOrder(ctx context.Context, ids idgen.Generator, data *sql.DB) error {
	id, err := ids.NextInt64(ctx, orderID)
	if err != nil {
		return err
	}
	number, err := ids.NextString(ctx, orderNo)
	if err != nil {
		return err
	}
	_, err = data.ExecContext(ctx, `INSERT INTO orders VALUES ($1, $2)`, id, number)
	return err
}

func run(ctx context.Context, issuer, data *sql.DB) error {
	// A migration's work.
	const register = `SELECT id_gen.register($1, 'SEGMENT'), id_gen.register($2, 'BUSINESS')`
	if _, err := issuer.ExecContext(ctx, register, orderID, orderNo); err != nil {
		return err
	}
	const create = `CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, order_no text NOT NULL UNIQUE)`
	if _, err := data.ExecContext(ctx, create); err != nil {
		return err
	}

	ids, err := idgen.New(issuer, idgen.Options{})
	if err != nil {
		return err
	}
	defer ids.Close()
	for order := 0; order < 200; order++ {
		if err := placeOrder(ctx, ids, data); err != nil {
			return err
		}
	}
	if _, err := ids.NextInt64(ctx, "shop.typo"); !errors.Is(err, idgen.ErrUnknown) {
		return fmt.Errorf("a wrong name gave %v", err)
	}
	stats := ids.Stats()[orderID]
	fmt.Printf("%d orders took %d requests for their IDs\n", stats.Issued, stats.Requests)
	return nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: example IDS_CONNECTION_STRING DATA_CONNECTION_STRING")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := run(ctx, open(os.Args[1]), open(os.Args[2])); err != nil {
		log.Fatal(err)
	}
}

func open(connection string) *sql.DB {
	db, err := sql.Open("postgres", connection)
	if err != nil {
		log.Fatal(err)
	}
	return db
}
