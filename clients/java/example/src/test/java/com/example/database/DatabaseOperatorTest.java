package com.example.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The operator as a process of its own. Only its two variables tell the fake from the real control plane. */
class DatabaseOperatorTest {
  @TempDir
  Path folder;
  private Process operator;

  @Test
  void runsOnTheFake() throws Exception {
    try (FakeCluster fake = FakeCluster.start()) {
      runOperator(fake.endpoint(), fake.kubeconfig());
    }
  }

  @Test
  void runsOnTheRealControlPlane() throws Exception {
    String endpoint = Objects.requireNonNull(System.getenv("TEST_UNIX_ENDPOINT"), "run this by `make test`");
    runOperator(endpoint, Path.of(System.getenv("TEST_KUBECONFIG")));
  }

  private void runOperator(String endpoint, Path kubeconfig) throws Exception {
    ProcessBuilder command = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path"),
        DatabaseOperator.class.getName());
    command.environment().clear();
    command.environment().put("APPLYD_ENDPOINT", endpoint);
    command.environment().put("KUBECONFIG", kubeconfig.toString());
    try (Cluster cluster = new Cluster(endpoint, kubeconfig)) {
      operator = command.redirectErrorStream(true).redirectOutput(folder.resolve("log").toFile()).start();
      try {
        lifeOfOneDatabase(cluster);
      } finally {
        operator.destroyForcibly().waitFor();
      }
    }
  }

  private void lifeOfOneDatabase(Cluster cluster) throws Exception {
    cluster.order(new Database.Spec("1Gi", "17", 1, "orders.example.com"));
    eventually("it is in progress", () -> reports(cluster, "Progressing", 1));
    assertThat(cluster.get(Ingress.class)).isNotNull();
    String password = cluster.get(Secret.class).getData().get("password");

    PatchContext merge = PatchContext.of(PatchType.JSON_MERGE);
    cluster.resource(PersistentVolumeClaim.class).subresource("status").patch(merge, """
        {"status": {"phase": "Bound"}}""");
    cluster.resource(StatefulSet.class).subresource("status").patch(merge, """
        {"status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "currentReplicas": 1,
                    "updatedReplicas": 1}}""");
    eventually("it is ready", () -> reports(cluster, "Ready", 1));

    cluster.order(new Database.Spec("1Gi", "17", 1, null));
    eventually("the new spec is ready", () -> reports(cluster, "Ready", 2));
    assertThat(cluster.get(Ingress.class)).isNull();

    cluster.resource(ConfigMap.class).delete();
    eventually("the ConfigMap is back", () -> cluster.get(ConfigMap.class) != null);
    assertThat(cluster.get(Secret.class).getData().get("password")).isNotEmpty().isEqualTo(password);
  }

  private static boolean reports(Cluster cluster, String reason, long generation) {
    Condition condition = cluster.readyCondition();
    return reason.equals(condition.getReason()) && condition.getObservedGeneration() == generation;
  }

  private void eventually(String what, BooleanSupplier holds) throws Exception {
    Instant deadline = Instant.now().plusSeconds(120);
    while (!holds.getAsBoolean()) {
      if (!operator.isAlive() || Instant.now().isAfter(deadline)) {
        fail("never saw that %s. The operator's log:%n%s", what, Files.readString(folder.resolve("log")));
      }
      Thread.sleep(100);
    }
  }
}
