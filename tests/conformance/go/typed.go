package main

import (
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyapps "k8s.io/client-go/applyconfigurations/apps/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

const namespace = "default"

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: namespace}
}

func typedClients(ctx context.Context) {
	settings := config.GetConfigOrDie()
	clients := kubernetes.NewForConfigOrDie(settings)

	writeAndWatch(ctx, clients)
	applyAndScale(ctx, clients)
	bindAndEvict(ctx, clients)
	actAsAnAccount(ctx, clients, settings)
}

func writeAndWatch(ctx context.Context, clients kubernetes.Interface) {
	factory := informers.NewSharedInformerFactory(clients, time.Hour)
	cached := factory.Core().V1().ConfigMaps().Lister().ConfigMaps(namespace)
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	maps := clients.CoreV1().ConfigMaps(namespace)
	created := must(maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("theme")}, metav1.CreateOptions{}))
	created.Data = map[string]string{"colour": "red"}
	must(maps.Update(ctx, created, metav1.UpdateOptions{}))
	_, err := maps.Update(ctx, created, metav1.UpdateOptions{})
	expect(errors.IsConflict(err), "a stale update conflicts")
	eventually(ctx, "the informer has the update", func() bool {
		seen, err := cached.Get("theme")
		return err == nil && seen.Data["colour"] == "red"
	})

	check(maps.Delete(ctx, "theme", *metav1.NewPreconditionDeleteOptions(string(created.UID))))
	eventually(ctx, "the informer has the deletion", func() bool {
		_, err := cached.Get("theme")
		return errors.IsNotFound(err)
	})
}

func applyAndScale(ctx context.Context, clients kubernetes.Interface) {
	deployments, labels := clients.AppsV1().Deployments(namespace), map[string]string{"app": "web"}
	pod := applycore.PodSpec().WithContainers(applycore.Container().WithName("main").WithImage("web:1"))
	wanted := applyapps.Deployment("web", namespace).WithSpec(applyapps.DeploymentSpec().
		WithSelector(applymeta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(applycore.PodTemplateSpec().WithLabels(labels).WithSpec(pod)))

	web := must(deployments.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: "operator"}))
	web.Status.Replicas = 1
	must(deployments.UpdateStatus(ctx, web, metav1.UpdateOptions{}))

	scale := must(deployments.GetScale(ctx, "web", metav1.GetOptions{}))
	scale.Spec.Replicas = 3
	must(deployments.UpdateScale(ctx, "web", scale, metav1.UpdateOptions{}))

	web = must(deployments.Get(ctx, "web", metav1.GetOptions{}))
	expect(*web.Spec.Replicas == 3 && web.Status.Replicas == 1, "the scale and the status are stored")
}

func bindAndEvict(ctx context.Context, clients kubernetes.Interface) {
	pods := clients.CoreV1().Pods(namespace)
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web:1"}}}
	must(pods.Create(ctx, &corev1.Pod{ObjectMeta: named("web"), Spec: spec}, metav1.CreateOptions{}))

	binding := &corev1.Binding{ObjectMeta: named("web"), Target: corev1.ObjectReference{Name: "node"}}
	check(pods.Bind(ctx, binding, metav1.CreateOptions{}))
	expect(must(pods.Get(ctx, "web", metav1.GetOptions{})).Spec.NodeName == "node", "the Pod has its node")

	check(pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("web")}))
	expect(len(must(pods.List(ctx, metav1.ListOptions{})).Items) == 0, "the Pod is gone")
}

func actAsAnAccount(ctx context.Context, clients kubernetes.Interface, settings *rest.Config) {
	accounts := clients.CoreV1().ServiceAccounts(namespace)
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("operator")}, metav1.CreateOptions{}))
	issued := must(accounts.CreateToken(ctx, "operator", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))

	settings = rest.AnonymousClientConfig(settings)
	settings.BearerToken = issued.Status.Token
	operator := kubernetes.NewForConfigOrDie(settings)
	_, err := operator.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{})
	expect(errors.IsForbidden(err), "an account has no rights of its own")

	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/version"}
	review = must(operator.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{}))
	expect(review.Status.Allowed, "everyone may read the version")
}
