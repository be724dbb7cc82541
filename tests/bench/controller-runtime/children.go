package main

import (
	"crypto/rand"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"
)

const (
	pageLabel = "example.com/page"
	port      = 8080
)

func configMap(page *Page) *core.ConfigMapApplyConfiguration {
	return core.ConfigMap(page.Name, page.Namespace).
		WithLabels(labelsOf(page)).WithOwnerReferences(owner(page)).
		WithData(map[string]string{"index.html": page.Spec.HTML})
}

func secret(page *Page) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:            page.Name,
			Namespace:       page.Namespace,
			Labels:          labelsOf(page),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(page, groupVersion.WithKind("Page"))},
		},
		StringData: map[string]string{"password": rand.Text()},
	}
}

func service(page *Page) *core.ServiceApplyConfiguration {
	return core.Service(page.Name, page.Namespace).
		WithLabels(labelsOf(page)).WithOwnerReferences(owner(page)).
		WithSpec(core.ServiceSpec().WithSelector(labelsOf(page)).
			WithPorts(core.ServicePort().WithPort(port).WithProtocol(corev1.ProtocolTCP)))
}

func deployment(page *Page) *apps.DeploymentApplyConfiguration {
	password := core.EnvVarSource().WithSecretKeyRef(core.SecretKeySelector().WithName(page.Name).WithKey("password"))
	container := core.Container().WithName("web").WithImage(page.Spec.Image).
		WithPorts(core.ContainerPort().WithContainerPort(port).WithProtocol(corev1.ProtocolTCP)).
		WithEnv(core.EnvVar().WithName("PASSWORD").WithValueFrom(password)).
		WithVolumeMounts(core.VolumeMount().WithName("html").WithMountPath("/html"))
	volume := core.Volume().WithName("html").WithConfigMap(core.ConfigMapVolumeSource().WithName(page.Name))

	return apps.Deployment(page.Name, page.Namespace).
		WithLabels(labelsOf(page)).WithOwnerReferences(owner(page)).
		WithSpec(apps.DeploymentSpec().WithReplicas(1).
			WithSelector(meta.LabelSelector().WithMatchLabels(labelsOf(page))).
			WithTemplate(core.PodTemplateSpec().WithLabels(labelsOf(page)).
				WithSpec(core.PodSpec().WithContainers(container).WithVolumes(volume))))
}

func ingress(page *Page) *networking.IngressApplyConfiguration {
	backend := networking.IngressServiceBackend().WithName(page.Name).
		WithPort(networking.ServiceBackendPort().WithNumber(port))
	path := networking.HTTPIngressPath().WithPath("/").WithPathType(networkingv1.PathTypePrefix).
		WithBackend(networking.IngressBackend().WithService(backend))

	return networking.Ingress(page.Name, page.Namespace).
		WithLabels(labelsOf(page)).WithOwnerReferences(owner(page)).
		WithSpec(networking.IngressSpec().WithRules(networking.IngressRule().WithHost(page.Spec.Host).
			WithHTTP(networking.HTTPIngressRuleValue().WithPaths(path))))
}

func labelsOf(page *Page) map[string]string {
	return map[string]string{pageLabel: page.Name}
}

func owner(page *Page) *meta.OwnerReferenceApplyConfiguration {
	return meta.OwnerReference().WithAPIVersion(groupVersion.String()).WithKind("Page").
		WithName(page.Name).WithUID(page.UID).WithController(true).WithBlockOwnerDeletion(true)
}
