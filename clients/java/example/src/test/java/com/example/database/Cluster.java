package com.example.database;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A cluster with the CRD, as the user of a Database named "orders" sees it. */
final class Cluster implements AutoCloseable {
  private final ApplydClient user;
  private final KubernetesClient kubernetes;

  Cluster(String endpoint, Path kubeconfig) throws IOException {
    user = ApplydClient.builder("user").endpoint(endpoint).build();
    user.apply(List.of(Files.readString(Path.of("../../../examples/database-crd.yaml"))));
    kubernetes = new KubernetesClientBuilder().withConfig(Config.fromKubeconfig(Files.readString(kubeconfig))).build();
  }

  Database order(Database.Spec spec) {
    Database database = new Database();
    database.setMetadata(new ObjectMetaBuilder().withNamespace("default").withName("orders").build());
    database.setSpec(spec);
    return user.apply(List.of(database), new ApplyOptions().returnObjects(true))
        .objectAs("Database", "orders", Database.class);
  }

  <T extends HasMetadata> Resource<T> resource(Class<T> kind) {
    return kubernetes.resources(kind).inNamespace("default").withName("orders");
  }

  /** Null if there is none. */
  <T extends HasMetadata> T get(Class<T> kind) {
    return resource(kind).get();
  }

  Condition readyCondition() {
    Database.Status status = get(Database.class).getStatus();
    return status == null ? new Condition() : status.conditions().get(0);
  }

  @Override
  public void close() {
    kubernetes.close();
    user.close();
  }
}
