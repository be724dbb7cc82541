package com.example.page;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import java.util.Map;
import java.util.UUID;

/** The objects that one Page needs, the same for both operators. */
record Children(Page page) {
  static final String LABEL = "example.com/page";
  private static final int PORT = 8080;

  ConfigMap configMap() {
    return new ConfigMapBuilder().withMetadata(metadata()).addToData("index.html", page.getSpec().html()).build();
  }

  /** With a new password every time. Only the first one is ever stored. */
  Secret secret() {
    return new SecretBuilder().withMetadata(metadata())
        .addToStringData("password", UUID.randomUUID().toString())
        .build();
  }

  Service service() {
    return new ServiceBuilder().withMetadata(metadata())
        .withNewSpec().withSelector(labels()).addNewPort().withPort(PORT).withProtocol("TCP").endPort().endSpec()
        .build();
  }

  Deployment deployment() {
    return new DeploymentBuilder().withMetadata(metadata())
        .withNewSpec()
        .withReplicas(1)
        .withNewSelector().withMatchLabels(labels()).endSelector()
        .withNewTemplate().withNewMetadata().withLabels(labels()).endMetadata().withSpec(pod()).endTemplate()
        .endSpec()
        .build();
  }

  Ingress ingress() {
    return new IngressBuilder().withMetadata(metadata())
        .withNewSpec().addNewRule().withHost(page.getSpec().host())
        .withNewHttp().addNewPath().withPath("/").withPathType("Prefix")
        .withNewBackend().withNewService().withName(name()).withNewPort().withNumber(PORT).endPort().endService()
        .endBackend().endPath().endHttp().endRule().endSpec()
        .build();
  }

  private PodSpec pod() {
    return new PodSpecBuilder()
        .addNewContainer().withName("web").withImage(page.getSpec().image())
        .addNewPort().withContainerPort(PORT).withProtocol("TCP").endPort()
        .addNewEnv().withName("PASSWORD")
        .withNewValueFrom().withNewSecretKeyRef().withName(name()).withKey("password").endSecretKeyRef().endValueFrom()
        .endEnv()
        .addNewVolumeMount().withName("html").withMountPath("/html").endVolumeMount()
        .endContainer()
        .addNewVolume().withName("html").withNewConfigMap().withName(name()).endConfigMap().endVolume()
        .build();
  }

  private ObjectMeta metadata() {
    return new ObjectMetaBuilder()
        .withNamespace(page.getMetadata().getNamespace()).withName(name()).withLabels(labels())
        .build();
  }

  private Map<String, String> labels() {
    return Map.of(LABEL, name());
  }

  private String name() {
    return page.getMetadata().getName();
  }
}
