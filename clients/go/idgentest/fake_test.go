package idgentest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"idgen"
)

var ctx = context.Background()

func ExampleFake() {
	var ids Fake
	fmt.Println(ids.NextInt64(ctx, "sku"))
	fmt.Println(ids.NextString(ctx, "sku"))
	fmt.Println(ids.NextBatchInt64(ctx, "sku", 2))
	ids.Fail("sku", idgen.ErrUnavailable)
	fmt.Println(ids.NextInt64(ctx, "sku"))
	fmt.Println(ids.NextInt64(ctx, "user"))
	ids.Fail("sku", nil)
	fmt.Println(ids.NextInt64(ctx, "sku"))
	fmt.Println(ids.GaplessString(ctx, nil, "invoice", "acme"))
	fmt.Println(ids.GaplessInt64(ctx, nil, "invoice", "globex"))
	// Output:
	// 1 <nil>
	// sku_2 <nil>
	// [3 4] <nil>
	// 0 server is unavailable
	// 1 <nil>
	// 5 <nil>
	// invoice_1 <nil>
	// 1 <nil>
}

func ExampleFake_Claim() {
	var ids Fake
	fmt.Println(ids.Claim(ctx, nil, "pay", "request 1", "25 EUR"))
	fmt.Println(ids.Claim(ctx, nil, "pay", "request 1", ""))
	fmt.Println(ids.Claim(ctx, nil, "pay", "request 1", "99 EUR"))
	fmt.Println(ids.Claim(ctx, nil, "pay", "request 2", ""))
	// Output:
	// {1 pay_1 true} <nil>
	// {1 pay_1 false} <nil>
	// {0  false} key was claimed with another request hash
	// {2 pay_2 true} <nil>
}

func TestItRefusesWhatAClientWould(t *testing.T) {
	var ids Fake
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := ids.NextInt64(cancelled, "sku"); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if _, err := ids.NextBatchInt64(ctx, "sku", -1); !errors.Is(err, idgen.ErrInvalid) {
		t.Error(err)
	}
	if _, err := ids.Claim(ctx, nil, "pay", "", ""); !errors.Is(err, idgen.ErrInvalid) {
		t.Error(err)
	}
}

func TestConcurrentCallsAreAllCounted(t *testing.T) {
	var ids Fake
	var group sync.WaitGroup
	for i := 0; i < 100; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			ids.NextBatchInt64(ctx, "sku", 3)
		}()
	}
	group.Wait()
	if id, _ := ids.NextInt64(ctx, "sku"); id != 301 {
		t.Errorf("got %d, want 301", id)
	}
}
