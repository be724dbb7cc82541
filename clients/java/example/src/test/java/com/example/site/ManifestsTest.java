package com.example.site;

import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The operator against the manifests that the examples in all languages share. */
@ExtendWith(ApplydExtension.class)
class ManifestsTest {
  private static final Path SHARED = Path.of("../../../examples/site");

  @Test
  void operatorAppliesTheSharedManifestsAndNoOtherField(FakeCluster fake) throws IOException {
    fake.autoReady();
    fake.client().apply(List.of(read("crd.yaml"), read("shop.yaml")));
    Operator operator = new Operator();
    try (ApplydClient applyd = fake.clientBuilder("site-operator").build()) {
      operator.register(new SiteOperator(applyd));
      operator.start();
      KubernetesClient kubernetes = operator.getKubernetesClient();
      kubernetes.resources(Site.class).withName("shop").waitUntilCondition(
          site -> site.getStatus() != null && site.getStatus().conditions().get(0).getStatus().equals("True"),
          1, TimeUnit.MINUTES);

      fake.client().apply(List.of(read("children.yaml")), new ApplyOptions().namespace("kube-public"));
      List<HasMetadata> children = kubernetes.load(Files.newInputStream(SHARED.resolve("children.yaml"))).items();
      assertThat(children).hasSize(8).allSatisfy(child ->
          assertThat(applied(applyd, child, "default")).isEqualTo(applied(fake.client(), child, "kube-public")));
    } finally {
      operator.stop();
    }
  }

  /** The client's own fields, without the password and what applyd adds. */
  private static Map<?, ?> applied(ApplydClient manager, HasMetadata child, String namespace) {
    child.getMetadata().setNamespace(namespace);
    Map<?, ?> fields = manager.extract(child).objectAs(Map.class);
    fields.remove("metadata");

    if (child instanceof Secret) {
      assertThat(((Map<?, ?>) fields.get("data")).remove("password")).isNotNull();
    }
    if (child instanceof Deployment) {
      Map<?, ?> template = (Map<?, ?>) ((Map<?, ?>) fields.get("spec")).get("template");
      ((Map<?, ?>) template.get("metadata")).remove("annotations");
    }
    return fields;
  }

  private static String read(String name) throws IOException {
    return Files.readString(SHARED.resolve(name));
  }
}
