// This measures the Go client's NextInt64 and SELECT nextval in turns, through one driver. Run it with scripts/bench-go.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"runtime"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/lib/pq"

	"idgen"
)

const (
	goroutines  = 8
	ratioTarget = 200
)

type sample struct{ perSecond, allocationsPerCall float64 }

// measure calls next from each goroutine, and checks that each one's IDs rise.
func measure(duration time.Duration, next func() (int64, error)) sample {
	var calls atomic.Int64
	var isOver atomic.Bool
	var group sync.WaitGroup
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	time.AfterFunc(duration, func() { isOver.Store(true) })
	for i := 0; i < goroutines; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			var count, last int64
			for ; !isOver.Load(); count++ {
				id, err := next()
				if err != nil || id <= last {
					log.Fatalf("got %d after %d, and the error %v", id, last, err)
				}
				last = id
			}
			calls.Add(count)
		}()
	}
	group.Wait()
	elapsed, total := time.Since(start), float64(calls.Load())
	runtime.ReadMemStats(&after)
	return sample{total / elapsed.Seconds(), float64(after.Mallocs-before.Mallocs) / total}
}

func median(samples []sample) sample {
	sort.Slice(samples, func(i, j int) bool { return samples[i].perSecond < samples[j].perSecond })
	return samples[len(samples)/2]
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	rounds := flag.Int("rounds", 5, "how many turns each side gets")
	duration := flag.Duration("duration", 2*time.Second, "the length of a turn")
	flag.Parse()
	if *rounds < 1 || *duration < 100*time.Millisecond {
		log.Fatal("-rounds must be 1 or more, and -duration 100ms or more")
	}
	// As in a service, the context can be cancelled.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	db := must(sql.Open("postgres", "sslmode=disable"))
	db.SetMaxIdleConns(goroutines)
	must(db.Exec(`CREATE EXTENSION id_gen; SELECT id_gen.register('bench', 'SEGMENT'); CREATE SEQUENCE peer`))
	client := must(idgen.New(db, idgen.Options{}))
	// The peer at its best: prepared, and with no context to watch.
	nextval := must(db.Prepare(`SELECT nextval('peer')`))

	var ours, theirs []sample
	for round := 1; round <= *rounds; round++ {
		sdk := measure(*duration, func() (int64, error) { return client.NextInt64(ctx, "bench") })
		peer := measure(*duration, func() (id int64, err error) {
			err = nextval.QueryRow().Scan(&id)
			return id, err
		})
		log.Printf("round %d: %.0f /s, %.0f /s", round, sdk.perSecond, peer.perSecond)
		ours, theirs = append(ours, sdk), append(theirs, peer)
	}
	sdk, peer := median(ours), median(theirs)
	fmt.Println("| Work | Peer | id_gen, peer | Ratio | Target |\n|---|---|---|---|---|")
	fmt.Printf("| `NextInt64` of a SEGMENT, %d goroutines | `SELECT nextval` | %.0f /s, %.0f /s | %.0f | ≥ %d |\n",
		goroutines, sdk.perSecond, peer.perSecond, sdk.perSecond/peer.perSecond, ratioTarget)
	fmt.Printf("| allocations a call, refills included | the same | %.4f, %.1f | | |\n",
		sdk.allocationsPerCall, peer.allocationsPerCall)
}
