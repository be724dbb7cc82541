package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_FORBIDDEN;
import static io.applyd.v1.ErrorKind.ERROR_KIND_INVALID;
import static io.applyd.v1.ErrorKind.ERROR_KIND_NOT_FOUND;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CREATED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.applyd.ApplyOptions;
import io.applyd.ApplydAsyncClient;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.Outcome;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.fake.v1.TakeRightsResponse;
import io.applyd.fake.v1.Write;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.applyd.v1.ObjectRef;
import io.applyd.v1.Readiness;
import io.applyd.v1.ReadyState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ApplydExtension.class)
class FakeClusterTest {
  private static final List<String> WEB = List.of(Manifests.DEPLOYMENT);
  private static final ApplyOptions WAITING = new ApplyOptions().waitFor(Duration.ofMinutes(2));

  @Test
  void waitEndsWithTheLastReadiness(FakeCluster fake, ApplydClient client) {
    Outcome outcome = client.applyEvents(WEB, WAITING, event -> {
      if (event.hasResult()) {
        fake.markReady(event.getResult().getObject());
      }
    });
    assertThat(outcome.results().get(0).getReadiness().getState()).isEqualTo(ReadyState.READY_STATE_IN_PROGRESS);
    assertThat(outcome.readinessOf(outcome.result("Deployment", "web"))).map(Readiness::getState)
        .contains(ReadyState.READY_STATE_READY);
    assertThat(outcome).hasToString("Outcome[{CREATED=1}, Ready]");
  }

  @Test
  void failedObjectFailsTheFuture(FakeCluster fake, ApplydAsyncClient client) {
    Outcome progressing = client.apply(WEB).join();
    assertThat(progressing.conditions()).extracting(Condition::reason).containsExactly("Progressing");
    assertThat(progressing.retryAfter()).isPresent();
    fake.markFailed(progressing.results().get(0).getObject(), "no such image");
    assertThat(client.apply(WEB, WAITING).handle((outcome, failure) -> failure).join())
        .isInstanceOfSatisfying(ApplydException.class, failure ->
            assertThat(failure.outcome().conditions()).extracting(Condition::reason).containsExactly("Failed"))
        .hasMessageContaining("no such image");
  }

  @Test
  void resetEmptiesTheCluster(FakeCluster fake) {
    fake.client().apply(List.of(Manifests.CONFIG_MAP));
    fake.reset();
    assertThat(actions(fake.client().apply(List.of(Manifests.CONFIG_MAP)))).containsExactly(RESULT_ACTION_CREATED);
  }

  @Test
  void workloadsBecomeReadyByThemselvesWhileThatIsOn(FakeCluster fake, ApplydClient client) {
    fake.autoReady();
    assertThat(client.apply(WEB, WAITING).ready()).isTrue();

    fake.autoReady(false);
    assertThat(client.apply(List.of(Manifests.DEPLOYMENT.replace("web:1", "web:2"))).ready()).isFalse();
  }

  @Test
  void restoreReturnsToASnapshot(FakeCluster fake, ApplydClient client) {
    fake.snapshot("empty");
    String uid = client.apply(WEB).results().get(0).getObject().getUid();
    fake.snapshot();

    fake.restore("empty");
    assertThat(actions(client.apply(WEB))).containsExactly(RESULT_ACTION_CREATED);
    fake.restore();
    assertThat(client.apply(WEB).results().get(0).getObject().getUid()).isEqualTo(uid);
    assertThat(failure(() -> fake.restore("absent")).kind()).isEqualTo(ERROR_KIND_NOT_FOUND);
  }

  @Test
  void secondApplyWritesNothing(FakeCluster fake, ApplydClient client) {
    client.apply(WEB);
    assertThat(fake.takeWrites()).extracting(write -> write.getObject().getName(), Write::getFieldManager)
        .containsExactly(tuple("web", "test"));

    client.apply(WEB);
    assertThat(fake.takeWrites()).isEmpty();
  }

  @Test
  void rightsThatWereUsedSufficeAndNoMore(FakeCluster fake, ApplydClient client) {
    fake.snapshot();
    client.apply(WEB);
    TakeRightsResponse used = fake.takeRights("web");
    assertThat(used.getRightsList()).anyMatch(right -> right.getResource().equals("deployments"));
    assertThat(fake.takeRights().getRightsList()).isEmpty();

    fake.restore();
    client.apply(List.of(used.getRoles(), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}", """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: web}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
        subjects: [{kind: ServiceAccount, name: web, namespace: default}]
        """));
    fake.actAs("web");
    assertThat(actions(client.apply(WEB))).containsExactly(RESULT_ACTION_CREATED);
    assertThat(failure(() -> client.apply(List.of(Manifests.CONFIG_MAP))).kind()).isEqualTo(ERROR_KIND_FORBIDDEN);

    fake.actAsAdministrator();
    assertThat(actions(client.apply(List.of(Manifests.CONFIG_MAP)))).containsExactly(RESULT_ACTION_CREATED);
  }

  @Test
  void actingNeedsAnAccount(FakeCluster fake) {
    assertThat(failure(() -> fake.actAs("default", "absent")).kind()).isEqualTo(ERROR_KIND_NOT_FOUND);
    assertThatIllegalArgumentException().isThrownBy(() -> fake.actAs(""));
  }

  @Test
  void controlsFailWithTheClientsOwnError(FakeCluster fake) {
    ObjectRef absent = ObjectRef.newBuilder().setApiVersion("apps/v1").setKind("Deployment").setName("web").build();
    List<Executable> controls =
        List.of(() -> fake.markReady(absent), () -> fake.markFailed(absent, "no image"), () -> fake.bindClaim(absent));
    assertThat(controls).map(Scene::failure).extracting(ApplydException::kind).containsOnly(ERROR_KIND_NOT_FOUND);
    ApplydException refusal = failure(() -> fake.failRequests(FailRequestsRequest.getDefaultInstance()));
    assertThat(refusal.kind()).isEqualTo(ERROR_KIND_INVALID);
    assertThat(refusal).hasMessageStartingWith("http_status");
  }

  @Test
  void flagsArePassedOn() {
    try (FakeCluster fake = FakeCluster.start("--max-objects", "1")) {
      assertThat(fake.client().info().getLimits().getMaxObjects()).isEqualTo(1);
    }
  }

  @Test
  void closingLeavesNoProcessOrFile() {
    List<ProcessHandle> before = ProcessHandle.current().children().toList();
    FakeCluster fake = FakeCluster.start();
    assertThat(fake.kubeconfig()).exists();
    fake.close();
    assertThat(fake.kubeconfig().getParent()).doesNotExist();
    assertThat(ProcessHandle.current().children()).isSubsetOf(before);
  }

  @Test
  void fakeStopsWhenItsTestRunIsKilled(@TempDir Path folder) throws Exception {
    Process run = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + folder, "-cp", System.getProperty("java.class.path"),
        EndlessRun.class.getName()).start();
    Path socket = Path.of(run.inputReader().readLine().replace("unix://", ""));
    assertThat(socket).exists();
    run.destroyForcibly().waitFor();
    // applyd removes its socket as it exits.
    while (Files.exists(socket)) {
      Thread.sleep(20);
    }
  }

  static final class EndlessRun {
    private EndlessRun() {}

    public static void main(String[] arguments) throws IOException {
      System.out.println(FakeCluster.start().endpoint());
      System.in.read();
    }
  }
}
