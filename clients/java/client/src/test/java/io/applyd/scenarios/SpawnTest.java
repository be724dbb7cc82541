package io.applyd.scenarios;

import static io.applyd.scenarios.Heard.LOST;
import static io.applyd.scenarios.Heard.SYNCED;
import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_TIMEOUT;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNAVAILABLE;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CREATED;
import static io.applyd.v1.TriggerCause.TRIGGER_CAUSE_DELETED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.InfoOptions;
import io.applyd.Outcome;
import io.applyd.SpawnOptions;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.GetInfoRequest;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.Health;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A client that runs its own applyd. */
class SpawnTest {
  private final List<ProcessHandle> others = ProcessHandle.current().children().toList();
  private ApplydClient client = spawn(new SpawnOptions().args("--fake"));

  @AfterEach
  void closingLeavesNoChild() {
    client.close();
    assertThat(children()).isEmpty();
    assertThatIllegalStateException().isThrownBy(client::info);
  }

  @Test
  void firstCallsStartOneChild() {
    assertThat(children()).isEmpty();
    List<CompletableFuture<GetInfoResponse>> calls =
        IntStream.range(0, 8).parallel().mapToObj(call -> client.async().info()).toList();
    assertThat(calls).map(CompletableFuture::join).containsOnly(infoByStub());
    assertThat(children()).hasSize(1);
  }

  @Test
  void spawnExcludesAnEndpoint() {
    assertThatIllegalStateException().isThrownBy(ApplydClient.builder("a").spawn().endpoint("127.0.0.1:1")::build);
  }

  @Test
  void kubeconfigAndContextAreUsed(@TempDir Path folder) throws IOException {
    String original = Files.readString(Path.of(System.getenv("TEST_KUBECONFIG")));
    String context = original.replaceFirst("(?s).*current-context\"?: *\"?([\\w-]+).*", "$1");
    Path kubeconfig = Files.writeString(folder.resolve("a $config"),
        original.replaceFirst("(current-context\"?: *\"?)", "$1absent-"));
    replaceClient(new SpawnOptions().kubeconfig(kubeconfig));
    assertThat(failure(client::info)).hasMessageContaining("absent-");

    replaceClient(new SpawnOptions().kubeconfig(kubeconfig).context(context));
    try (Scene scene = new Scene(Scene.Transport.UNIX)) {
      client.apply(List.of(scene.configMap("spawned", "here")));
      assertThat(scene.value("spawned")).isEqualTo("here");
    }
  }

  @Test
  void childThatExitsAtOnceIsQuoted() {
    replaceClient(new SpawnOptions().args("--fake", "--no-such-flag"));
    ApplydException failure = failure(client::info);
    assertThat(failure.kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
    assertThat(failure.retryable()).isTrue();
    assertThat(failure).hasMessageContaining("--no-such-flag");
    assertThatThrownBy(this::infoByStub).hasMessageContainingAll("UNAVAILABLE", "--no-such-flag");
  }

  @Test
  void childThatNeverListensHoldsNoCallerPastItsDeadline(@TempDir Path folder) throws Exception {
    // applyd waits for ever to read this.
    Path pipe = folder.resolve("kubeconfig");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    replaceClient(new SpawnOptions().kubeconfig(pipe));
    CompletableFuture<GetInfoResponse> patient = client.async().info(new InfoOptions().timeout(Duration.ofDays(1)));
    assertThat(failure(() -> client.info(new InfoOptions().timeout(Duration.ofMillis(100)))).kind())
        .isEqualTo(ERROR_KIND_TIMEOUT);
    assertThat(patient).isNotDone();
    client.close();
    assertThatThrownBy(patient::join).hasCauseInstanceOf(ApplydException.class);
  }

  @Test
  void killFailsTheCallInFlightAndTheNextStartsAnotherChild() {
    ApplyOptions waiting = new ApplyOptions().waitFor(Duration.ofMinutes(2));
    ApplydException cut = failure(() -> client.applyEvents(List.of(Manifests.DEPLOYMENT), waiting, event -> {
      if (event.hasResult()) {
        children().forEach(ProcessHandle::destroyForcibly);
      }
    }));
    assertThat(cut.kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
    assertThat(cut.retryable()).isTrue();
    assertThat(actions(client.apply(List.of(Manifests.DEPLOYMENT)))).containsExactly(RESULT_ACTION_CREATED);
  }

  @Test
  void watchStartsAnotherChildAndCarriesOn() throws InterruptedException {
    Heard heard = new Heard();
    client.watch(heard);
    assertThat(heard.next()).isEqualTo(SYNCED);
    children().forEach(ProcessHandle::destroyForcibly);
    heard.next(Health.class, LOST::equals);
    assertThat(heard.next()).isEqualTo(SYNCED);

    Outcome outcome = client.apply(List.of(Manifests.CONFIG_MAP), new ApplyOptions().prune(true).setName("web"));
    client.delete(List.of(outcome.results().get(0).getObject()));
    assertThat(heard.trigger(TRIGGER_CAUSE_DELETED).getSetName()).isEqualTo("web");
  }

  private static ApplydClient spawn(SpawnOptions options) {
    return ApplydClient.builder("operator").spawn(options.args("--log-level=error")).build();
  }

  private void replaceClient(SpawnOptions options) {
    client.close();
    client = spawn(options);
  }

  private GetInfoResponse infoByStub() {
    return ApplyServiceGrpc.newBlockingStub(client.channel()).getInfo(GetInfoRequest.getDefaultInstance());
  }

  private List<ProcessHandle> children() {
    return ProcessHandle.current().children().filter(child -> !others.contains(child)).toList();
  }
}
