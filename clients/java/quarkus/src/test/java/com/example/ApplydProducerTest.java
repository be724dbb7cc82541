package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.applyd.ApplydClient;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.quarkus.test.common.QuarkusTestResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

@QuarkusTest
@QuarkusTestResource(FakeClusterResource.class)
class ApplydProducerTest {
  @Inject
  ApplydClient applyd;
  @Inject
  KubernetesClient kubernetes;

  @Test
  void injectedClientAppliesWhereTheApplicationsOwnClientLooks() {
    // Checked first, so that a failure of the fixture sends no request to a real cluster.
    assertEquals(System.getProperty("kubernetes.master") + "/", kubernetes.getMasterUrl().toString());
    ConfigMap settings =
        new ConfigMapBuilder().withNewMetadata().withName("settings").endMetadata().addToData("key", "a").build();
    applyd.apply(List.of(settings));

    ConfigMap live = kubernetes.resource(settings).get();
    assertEquals(settings.getData(), live.getData());
    assertEquals("site-operator", live.getMetadata().getManagedFields().get(0).getManager());
  }

  @Test
  void readmeShowsThisProducer() throws IOException {
    String source = Files.readString(Path.of("src/main/java/com/example/ApplydProducer.java"));
    assertTrue(Files.readString(Path.of("../README.md")).contains(source.substring(source.indexOf("@Singleton"))));
  }
}
