// The Go client as the tests of tests/tests/clients run it: it takes IDs at a steady rate, and prints each outcome.
//
// Usage: driver postgres|pgx PORT MAX_AGE_MS
package main

import (
	"context"
	"database/sql"
	"fmt"
	"idgen"
	"io"
	"os"
	"strconv"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	driver, port := os.Args[1], os.Args[2]
	maxAge := time.Duration(must(strconv.Atoi(os.Args[3]))) * time.Millisecond
	db := must(sql.Open(driver, "host=127.0.0.1 user=postgres dbname=postgres sslmode=disable port="+port))
	ids := must(idgen.New(db, idgen.Options{Local: []idgen.Namespace{"snowflake"}, MaxAge: maxAge}))
	go func() {
		must(io.Copy(io.Discard, os.Stdin))
		ids.Close()
		os.Exit(0)
	}()
	take := func(namespace idgen.Namespace) {
		for range time.Tick(2 * time.Millisecond) {
			if id, err := ids.NextInt64(context.Background(), namespace); err != nil {
				fmt.Printf("%s error %q\n", namespace, err.Error())
			} else {
				fmt.Println(namespace, id)
			}
		}
	}
	go take("segment")
	take("snowflake")
}
