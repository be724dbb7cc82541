// The benchmark's operator on controller-runtime, with plain server-side apply.
// It runs on the cluster of KUBECONFIG until its standard input closes.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	logging "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var children = []client.Object{
	&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &appsv1.Deployment{}, &networkingv1.Ingress{},
}

func main() {
	namespace := flag.String("namespace", "", "the namespace to watch")
	workers := flag.Int("workers", 1, "reconciles at one time")
	flag.Parse()
	logging.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))

	operator := newManager(*namespace)
	resyncs := make(chan event.GenericEvent)
	pages := builder.ControllerManagedBy(operator).
		For(&Page{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Channel(resyncs, &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: *workers})
	for _, child := range children {
		pages = pages.Owns(child)
	}
	cluster := client.WithFieldOwner(operator.GetClient(), "page-operator")
	check(pages.Complete(reported(reconcile.AsReconciler(cluster, reconciler{cluster}))))

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		resyncOnInput(ctx, cluster, resyncs)
	}()
	check(operator.Start(ctx))
}

func newManager(namespace string) manager.Manager {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)
	config.QPS = -1

	scheme.Scheme.AddKnownTypes(groupVersion, &Page{}, &PageList{})
	metav1.AddToGroupVersion(scheme.Scheme, groupVersion)

	selector, err := labels.Parse(pageLabel)
	check(err)
	byObject := map[client.Object]cache.ByObject{}
	for _, child := range children {
		byObject[child] = cache.ByObject{Label: selector}
	}

	operator, err := manager.New(config, manager.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}, ByObject: byObject},
		Metrics: metrics.Options{BindAddress: "0"},
	})
	check(err)
	return operator
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
