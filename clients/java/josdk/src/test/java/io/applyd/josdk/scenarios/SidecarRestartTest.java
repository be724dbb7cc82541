package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.ApplydClient;
import io.applyd.josdk.Desired;
import io.applyd.josdk.LiveObjects;
import io.applyd.josdk.SetOptions;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.RegisteredController;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An operator whose sidecar dies, on the real API server. */
class SidecarRestartTest {
  private final Stage stage = Stage.real();
  private final List<String> seen = new CopyOnWriteArrayList<>();
  @TempDir
  Path folder;
  private Process sidecar;

  @AfterEach
  void close() {
    stage.close();
    sidecar.destroyForcibly();
  }

  @Test
  void whatWentMeanwhileLeavesTheLiveObjectsAndIsRepaired() throws Exception {
    String endpoint = "unix://" + folder.resolve("applyd.sock");
    sidecar = startSidecar(endpoint);
    try (ApplydClient applyd = ApplydClient.builder("page-operator").endpoint(endpoint).build()) {
      RegisteredController<Page> controller =
          stage.start(new PageReconciler(applyd, new SetOptions().liveObjects(true), this::noteWhatIsLive));
      stage.order("first", "home.example.com");
      stage.awaitReason("Ready");
      stage.resource(ConfigMap.class).edit(live -> live.edit().addToData("text", "defaced").build());
      eventually(() -> assertThat(seen).last().isEqualTo("1 ConfigMap, 1 Ingress"));
      stage.awaitText("first");

      sidecar.destroyForcibly().waitFor();
      eventually(() -> assertThat(controller.getControllerHealthInfo().unhealthyEventSources()).containsKey("applyd"));
      stage.resource(Ingress.class).delete();
      seen.clear();
      sidecar = startSidecar(endpoint);

      eventually(() -> assertThat(stage.get(Ingress.class)).isNotNull());
      assertThat(seen).contains("1 ConfigMap, 0 Ingress");
      stage.stopOperators();
    }
  }

  private Desired noteWhatIsLive(Page page, Context<Page> context) {
    LiveObjects live = context.getSecondaryResource(LiveObjects.class).orElseThrow();
    seen.add(live.list(ConfigMap.class).size() + " ConfigMap, " + live.list(Ingress.class).size() + " Ingress");
    return Desired.of(page.configMap(), page.ingress());
  }

  private static Process startSidecar(String endpoint) throws IOException {
    return new ProcessBuilder(System.getenv("APPLYD_BIN"), "serve", "--kubeconfig", System.getenv("TEST_KUBECONFIG"),
        "--listen", endpoint, "--exit-with-stdin").redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }
}
