package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// reported tells the benchmark when each reconcile starts and how it ends.
func reported(inner reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		fmt.Println("started", request.Name)
		result, err := inner.Reconcile(ctx, request)
		if err != nil {
			fmt.Println("failed", request.Name)
		} else {
			fmt.Println("succeeded", request.Name)
		}
		return result, err
	}
}

// resyncOnInput queues every cached Page for each line of standard input, until that closes.
func resyncOnInput(ctx context.Context, cache client.Reader, queue chan<- event.GenericEvent) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var pages PageList
		check(cache.List(ctx, &pages, client.UnsafeDisableDeepCopy))
		for index := range pages.Items {
			queue <- event.GenericEvent{Object: &pages.Items[index]}
		}
	}
}
