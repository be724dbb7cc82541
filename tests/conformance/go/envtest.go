package main

import (
	"context"
	"os"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func newSite(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Site",
		"metadata": map[string]any{"name": name, "namespace": namespace},
		"spec":     map[string]any{"image": "shop", "version": "1.0"},
	}}
}

// existingCluster runs a manager with leader election, a controller and a webhook. Its argument is the CRD's file.
func existingCluster(ctx context.Context) {
	ctrl.SetLogger(logr.Discard())
	environment := &envtest.Environment{CRDDirectoryPaths: os.Args[2:], ErrorIfCRDPathMissing: true}
	environment.WebhookInstallOptions.MutatingWebhooks = []*admissionv1.MutatingWebhookConfiguration{configuration()}
	settings := must(environment.Start())
	defer func() { check(environment.Stop()) }()

	serving := environment.WebhookInstallOptions
	manager := must(ctrl.NewManager(settings, ctrl.Options{
		Metrics:        metrics.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: "sites", LeaderElectionNamespace: namespace,
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
		}),
	}))
	manager.GetWebhookServer().Register("/sites", &webhook.Admission{Handler: admit(manager.GetAPIReader())})
	check(ctrl.NewControllerManagedBy(manager).For(newSite("")).Owns(&corev1.ConfigMap{}).Complete(reconciler(manager)))
	go func() { check(manager.Start(ctx)) }()

	direct, site := must(client.New(settings, client.Options{})), newSite("shop")
	eventually(ctx, "the webhook serves", func() bool { return direct.Create(ctx, site) == nil })
	expect(site.GetAnnotations()["admitted"] == "yes", "the webhook has changed the Site")
	expect(errors.IsForbidden(direct.Create(ctx, newSite("reserved"))), "the webhook denies a name")

	child := &corev1.ConfigMap{}
	find := func() error { return direct.Get(ctx, client.ObjectKeyFromObject(site), child) }
	eventually(ctx, "the controller makes the child", func() bool { return find() == nil })
	check(direct.Delete(ctx, child))
	eventually(ctx, "the controller makes it again", func() bool { return find() == nil })

	check(direct.Delete(ctx, site))
	eventually(ctx, "the child goes with its owner", func() bool { return errors.IsNotFound(find()) })
}

func configuration() *admissionv1.MutatingWebhookConfiguration {
	rule := admissionv1.Rule{APIGroups: []string{"example.com"}, APIVersions: []string{"v1"}, Resources: []string{"sites"}}

	return &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "sites"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:                    "sites.example.com",
			ClientConfig:            admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: ptr.To("sites")}},
			Rules:                   []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{"CREATE"}, Rule: rule}},
			SideEffects:             ptr.To(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// admit asks the API server while that waits for it, as many webhooks do.
func admit(reader client.Reader) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		check(reader.Get(ctx, client.ObjectKey{Name: request.Namespace}, &corev1.Namespace{}))
		if request.Name == "reserved" {
			return admission.Denied("the name is reserved")
		}

		patch := webhook.JSONPatchOp{Operation: "add", Path: "/metadata/annotations", Value: map[string]string{"admitted": "yes"}}
		return admission.Patched("", patch)
	}
}

func reconciler(manager ctrl.Manager) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		site := newSite(request.Name)
		if err := manager.GetClient().Get(ctx, request.NamespacedName, site); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}

		child := &corev1.ConfigMap{ObjectMeta: named(request.Name)}
		_, err := ctrl.CreateOrUpdate(ctx, manager.GetClient(), child, func() error {
			return ctrl.SetControllerReference(site, child, manager.GetScheme())
		})
		return ctrl.Result{}, err
	}
}
