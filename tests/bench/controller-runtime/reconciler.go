package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type reconciler struct {
	client.Client
}

func (r reconciler) Reconcile(ctx context.Context, page *Page) (reconcile.Result, error) {
	if err := r.createSecret(ctx, page); err != nil {
		return reconcile.Result{}, err
	}

	workload := deployment(page)
	for _, child := range []runtime.ApplyConfiguration{configMap(page), service(page), workload, ingress(page)} {
		if err := r.Apply(ctx, child, client.ForceOwnership); err != nil {
			return reconcile.Result{}, err
		}
	}

	available := workload.Status != nil && ptr.Deref(workload.Status.AvailableReplicas, 0) > 0
	return reconcile.Result{}, r.setReady(ctx, page, available)
}

// An apply would replace the password whenever the cache has not seen the Secret yet.
func (r reconciler) createSecret(ctx context.Context, page *Page) error {
	err := r.Get(ctx, client.ObjectKeyFromObject(page), &corev1.Secret{})
	if apierrors.IsNotFound(err) {
		return client.IgnoreAlreadyExists(r.Create(ctx, secret(page)))
	}
	return err
}

func (r reconciler) setReady(ctx context.Context, page *Page, available bool) error {
	ready := metav1.Condition{Type: "Ready", Status: "False", Reason: "Progressing", ObservedGeneration: page.Generation}
	if available {
		ready.Status, ready.Reason = "True", "Available"
	}

	before := page.deepCopy()
	if !meta.SetStatusCondition(&page.Status.Conditions, ready) {
		return nil
	}
	return r.Status().Patch(ctx, page, client.MergeFrom(before))
}
