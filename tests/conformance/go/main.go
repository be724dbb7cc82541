// Command clients does an operator's usual work on the cluster that KUBECONFIG names, with default settings.
package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()

	scenarios := map[string]func(context.Context){"client-go": typedClients, "envtest": existingCluster}
	scenarios[os.Args[1]](ctx)
	fmt.Println("done")
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, what string) {
	if !holds {
		panic("expected that " + what)
	}
}

func eventually(ctx context.Context, what string, holds func() bool) {
	for !holds() {
		expect(ctx.Err() == nil, what)
		time.Sleep(10 * time.Millisecond)
	}
}
