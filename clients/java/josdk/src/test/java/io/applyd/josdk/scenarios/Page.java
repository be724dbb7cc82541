package io.applyd.josdk.scenarios;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;
import java.util.UUID;

@Group("example.com")
@Version("v1")
@SuppressWarnings("serial") // Custom resources travel as JSON only.
public final class Page extends CustomResource<Page.Spec, Page.Status> implements Namespaced {
  public record Spec(String text, String host) {}

  public record Status(String note, List<Condition> conditions) {}

  ConfigMap configMap() {
    return new ConfigMapBuilder().withMetadata(childMetadata()).addToData("text", getSpec().text()).build();
  }

  Secret secret() {
    return new SecretBuilder().withMetadata(childMetadata())
        .addToStringData("password", UUID.randomUUID().toString()).build();
  }

  Deployment deployment() {
    Map<String, String> labels = Map.of("page", getMetadata().getName());
    return new DeploymentBuilder().withMetadata(childMetadata())
        .withNewSpec().withNewSelector().withMatchLabels(labels).endSelector()
        .withNewTemplate().withNewMetadata().withLabels(labels).endMetadata()
        .withNewSpec().addNewContainer().withName("web").withImage("example.invalid/web:1").endContainer().endSpec()
        .endTemplate().endSpec()
        .build();
  }

  /** Null without a host. */
  Ingress ingress() {
    return getSpec().host() == null ? null : new IngressBuilder().withMetadata(childMetadata())
        .withNewSpec().addNewRule().withHost(getSpec().host()).endRule().endSpec()
        .build();
  }

  private ObjectMeta childMetadata() {
    return new ObjectMetaBuilder().withNamespace(getMetadata().getNamespace()).withName(getMetadata().getName())
        .build();
  }
}
