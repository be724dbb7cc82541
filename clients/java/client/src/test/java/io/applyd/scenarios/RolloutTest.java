package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CONFIGURED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CREATED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_DELETED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_FAILED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_UNCHANGED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.Item;
import io.applyd.Outcome;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.applyd.v1.ObjectRef;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Ordering, jobs, restarts and upgrades, on the fake. */
@ExtendWith(ApplydExtension.class)
class RolloutTest {
  private static final List<String> WEB = List.of(Manifests.DEPLOYMENT);
  private static final String JOB = """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.invalid/web:1}]}}}
      """;

  @Test
  void objectWaitsForJobThatRunsOnce(FakeCluster fake, ApplydClient client) {
    List<Item> objects = List.of(Item.of(JOB).runOnce(true), Item.of(WEB).after("Job/migrate"));
    Outcome waiting = client.apply(objects);
    assertThat(waiting).hasToString("Outcome[{CREATED=1, WAITING=1}, Progressing]");
    assertThat(waiting.result("Deployment", "web").getReadiness().getReason()).contains("migrate");
    assertThat(waiting.summary().orElseThrow().getWaiting()).isEqualTo(1);

    fake.markReady(waiting.result("Job", "migrate").getObject());
    assertThat(actions(client.apply(objects))).containsExactly(RESULT_ACTION_UNCHANGED, RESULT_ACTION_CREATED);
    client.delete(List.of(JOB));
    assertThat(actions(client.apply(objects))).containsExactly(RESULT_ACTION_UNCHANGED, RESULT_ACTION_UNCHANGED);
  }

  @Test
  void deploymentThatGaveUpIsFailed(FakeCluster fake, ApplydClient client) {
    fake.markFailed(client.apply(WEB).results().get(0).getObject(), "no such image");
    assertThat(reason(client.apply(WEB))).isEqualTo("Failed");
  }

  @Test
  void readinessCanBeGivenForAnObjectOrItsKind(ApplydClient client) {
    String ready = "self.data.key == 'up'";
    String failed = "self.data.key == 'down'";
    ApplyOptions byKind = new ApplyOptions().readinessRule("ConfigMap", ready, failed);
    Map.of("starting", "Progressing", "up", "Ready", "down", "Failed").forEach((value, expected) -> {
      Item item = Item.of(configMap("state", value)).readyWhen(ready).failedWhen(failed);
      assertThat(reason(client.apply(List.of(item)))).isEqualTo(expected);
      assertThat(reason(client.apply(List.of(configMap("state", value)), byKind))).isEqualTo(expected);
    });
  }

  @Test
  void changedConfigMapRestartsThePods(ApplydClient client) {
    Item web = Item.of(WEB).restartOn("ConfigMap/settings");
    assertThat(List.of("red", "red", "blue"))
        .map(colour -> client.apply(List.of(configMap("settings", colour), web)))
        .map(outcome -> outcome.result("Deployment", "web").getAction())
        .containsExactly(RESULT_ACTION_CREATED, RESULT_ACTION_UNCHANGED, RESULT_ACTION_CONFIGURED);
  }

  @Test
  void renamedSetIsPrunedOnceTheNewIsReady(FakeCluster fake, ApplydClient client) {
    client.apply(List.of(Manifests.CONFIG_MAP), Scene.as("old").prune(true).setName("former"));
    ApplyOptions renamed =
        new ApplyOptions().prune(true).setName("web").previousSet("old", "former").pruneWhenReady(true);
    Outcome first = client.apply(WEB, renamed);
    assertThat(actions(first)).containsExactly(RESULT_ACTION_CREATED, RESULT_ACTION_WAITING);

    fake.markReady(first.result("Deployment", "web").getObject());
    assertThat(actions(client.apply(WEB, renamed))).containsExactly(RESULT_ACTION_UNCHANGED, RESULT_ACTION_DELETED);
  }

  @Test
  void oneObjectIsAdopted(ApplydClient client) {
    ApplyOptions owned = new ApplyOptions().owner(owner(client));
    client.apply(List.of(configMap("ours", "a"), configMap("theirs", "a")), Scene.as("person"));
    List<?> objects = List.of(Item.of(configMap("ours", "a")).adopt(true), configMap("theirs", "a"));
    Outcome outcome = failure(() -> client.apply(objects, owned)).outcome();
    assertThat(outcome.result("ConfigMap", "ours").getAction()).isEqualTo(RESULT_ACTION_CONFIGURED);
    assertThat(outcome.result("ConfigMap", "theirs").getAction()).isEqualTo(RESULT_ACTION_FAILED);
    assertThat(reason(outcome)).isEqualTo("NotOwned");
  }

  @Test
  void eventThatCannotBeRecordedIsWarnedOf(FakeCluster fake, ApplydClient client) {
    fake.failRequests(FailRequestsRequest.newBuilder().setCount(9).setHttpStatus(403).setKind("Event").build());
    Outcome outcome = client.apply(WEB, new ApplyOptions().owner(owner(client)).recordEvents(true));
    assertThat(outcome.summary().orElseThrow().getWarningsList()).singleElement().asString().contains("Event");
  }

  @Test
  void helmHookRunsFirst(ApplydClient client) {
    String hook = JOB.replace("name: migrate", "name: migrate, annotations: {helm.sh/hook: pre-install}");
    Outcome outcome = client.apply(List.of(WEB, hook), new ApplyOptions().prune(true).setName("chart").helmHooks(true));
    assertThat(outcome.result("Deployment", "web").getAction()).isEqualTo(RESULT_ACTION_WAITING);
  }

  private static String configMap(String name, String value) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %s}}".formatted(name, value);
  }

  private static ObjectRef owner(ApplydClient client) {
    return client.apply(List.of(configMap("owner", "a"))).results().get(0).getObject();
  }

  private static String reason(Outcome outcome) {
    return outcome.conditions().get(0).reason();
  }
}
