package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.as;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_CONFLICT;
import static io.applyd.v1.ErrorKind.ERROR_KIND_IMMUTABLE;
import static io.applyd.v1.ErrorKind.ERROR_KIND_NOT_FOUND;
import static io.applyd.v1.ErrorKind.ERROR_KIND_STALE;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNAVAILABLE;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNSUPPORTED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CONFIGURED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_CREATED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_DELETED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_FAILED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_RECREATED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.DeleteOptions;
import io.applyd.ExtractOptions;
import io.applyd.Extracted;
import io.applyd.FinalizeOptions;
import io.applyd.Item;
import io.applyd.Outcome;
import io.applyd.Patch;
import io.applyd.PatchOptions;
import io.applyd.Patched;
import io.applyd.StatusOptions;
import io.applyd.v1.Conflict;
import io.applyd.v1.FieldChange;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.OwnedField;
import io.applyd.v1.Resolution;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The scenarios of clients/README.md, which every client passes. */
@ParameterizedClass
@EnumSource(Scene.Transport.class)
class ContractTest {
  private final Scene.Transport transport;
  private final Scene scene;
  private final ApplydClient client;

  ContractTest(Scene.Transport transport) {
    this.transport = transport;
    scene = new Scene(transport);
    client = scene.client;
  }

  @AfterEach
  void close() {
    scene.close();
  }

  @Test
  void create() {
    Outcome outcome = client.apply(Arrays.asList(
        scene.configMap("model", "a"), null, Manifests.CONFIG_MAP, Item.of(null), scene.lamp(Map.of()),
        Optional.empty()), new ApplyOptions().namespace(scene.namespace));
    assertThat(actions(outcome)).hasSize(3).containsOnly(RESULT_ACTION_CREATED);
    assertThat(outcome.conditions()).containsExactly(new Condition("Ready", "True", "Ready", ""));
    assertThat(scene.value("model")).isEqualTo("a");
  }

  @Test
  void noOp() {
    client.apply(List.of(scene.configMap("settings", "a")));
    Outcome outcome = client.async().apply(List.of(scene.configMap("settings", "a"))).join();
    assertThat(actions(outcome)).containsExactly(RESULT_ACTION_UNCHANGED);
    assertThat(outcome.diffs()).isEmpty();
    assertThat(outcome.retryAfter()).isEmpty();
  }

  @Test
  void conflict() {
    client.apply(List.of(scene.configMap("settings", "theirs")), as("user"));
    ApplydException failure =
        failure(() -> client.apply(List.of(scene.configMap("settings", "ours"), scene.configMap("other", "a"))));
    assertThat(failure.kind()).isEqualTo(ERROR_KIND_CONFLICT);
    assertThat(failure.retryable()).isFalse();
    assertThat(failure.paths()).containsExactly(".data.key");
    assertThat(actions(failure.outcome())).containsExactlyInAnyOrder(RESULT_ACTION_FAILED, RESULT_ACTION_CREATED);
    assertThat(failure.outcome().conflicts()).extracting(it -> it.getManager().getName()).containsExactly("user");
    assertThat(failure.outcome().conditions()).extracting(Condition::reason).containsExactly("Conflict");
    assertThat(scene.value("settings")).isEqualTo("theirs");
  }

  @Test
  void force() {
    client.apply(List.of(scene.configMap("settings", "theirs")), as("user"));
    Outcome outcome = client.apply(List.of(scene.configMap("settings", "ours")), new ApplyOptions().force(true));
    assertThat(outcome.conflicts()).extracting(Conflict::getResolution).containsExactly(Resolution.RESOLUTION_FORCED);
    assertThat(scene.value("settings")).isEqualTo("ours");
  }

  @Test
  void dryRun() {
    client.apply(List.of(scene.configMap("settings", "old")));
    Outcome outcome = client.apply(List.of(scene.configMap("settings", "new")), new ApplyOptions().dryRun(true));
    assertThat(outcome.diffs().get(0).getChangesList())
        .extracting(FieldChange::getPath, FieldChange::getBeforeJson, FieldChange::getAfterJson)
        .containsExactly(tuple(".data.key", "\"old\"", "\"new\""));
    assertThat(scene.value("settings")).isEqualTo("old");
  }

  @Test
  void immutable() {
    client.apply(List.of(scene.configMap("settings", "old").edit().withImmutable(true).build()));
    ConfigMap changed = scene.configMap("settings", "new").edit().withImmutable(true).build();
    assertThat(failure(() -> client.apply(List.of(changed))).kind()).isEqualTo(ERROR_KIND_IMMUTABLE);
    assertThat(actions(client.apply(List.of(Item.of(changed).recreate(true)))))
        .containsExactly(RESULT_ACTION_RECREATED);
    assertThat(scene.value("settings")).isEqualTo("new");
  }

  @Test
  void prune() {
    client.apply(List.of(scene.lamp(Map.of())), as("user"));
    ApplyOptions owned = new ApplyOptions().owner(scene.liveLamp()).prune(true);
    ConfigMap stays = scene.configMap("stays", "a");
    ConfigMap goes = scene.configMap("goes", "a");
    client.apply(List.of(stays, goes, Item.of(scene.configMap("retained", "a")).retain(true)), owned);
    assertThat(client.apply(List.of(stays), owned).results())
        .extracting(it -> it.getObject().getName(), ObjectResult::getAction)
        .containsExactly(tuple("stays", RESULT_ACTION_UNCHANGED), tuple("goes", RESULT_ACTION_DELETED));
    assertThat(scene.live(stays, ConfigMap.class).hasOwnerReferenceFor(scene.liveLamp())).isTrue();
    assertThat(failure(() -> client.extract(goes)).kind()).isEqualTo(ERROR_KIND_NOT_FOUND);
    assertThat(scene.value("retained")).isEqualTo("a");
  }

  /** Object has a method of the scenario's name. */
  @Test
  void finalizeOwner() {
    GenericKubernetesResource owner = ownerOfRole();
    client.delete(List.of(client.reference(owner)));
    assertThat(actions(client.finalize(owner, new FinalizeOptions().dryRun(true))))
        .containsExactly(RESULT_ACTION_DELETED);
    assertThat(client.finalize(owner, new FinalizeOptions().fieldManager("other")).results()).isEmpty();

    assertThat(actions(client.finalize(owner))).containsExactly(RESULT_ACTION_DELETED);
    assertThat(client.async().finalize(owner).join().ready()).isTrue();
    assertThat(failure(() -> client.extract(role())).kind()).isEqualTo(ERROR_KIND_NOT_FOUND);
  }

  @Test
  void finalizeAfterOrphaning() {
    GenericKubernetesResource owner = ownerOfRole();
    client.delete(List.of(client.reference(owner)), new DeleteOptions().orphanDependents(true));
    Outcome outcome = client.finalize(owner);
    assertThat(outcome.ready()).isTrue();
    assertThat(actions(outcome)).doesNotContain(RESULT_ACTION_DELETED);
    assertThat(scene.live(role(), GenericKubernetesResource.class).isMarkedForDeletion()).isFalse();
  }

  @Test
  void unknownFeature() {
    List<ConfigMap> objects = List.of(scene.configMap("settings", "a"));
    ApplydException refusal =
        failure(() -> client.apply(objects, new ApplyOptions().requiredFeatures("finalize", "teleport")));
    assertThat(refusal.kind()).isEqualTo(ERROR_KIND_UNSUPPORTED);
    assertThat(refusal.retryable()).isFalse();
    assertThat(refusal).hasMessageContaining("teleport");
    assertThat(actions(client.apply(objects, new ApplyOptions().requiredFeatures("finalize"))))
        .containsExactly(RESULT_ACTION_CREATED);
  }

  @Test
  void olderGeneration() {
    client.apply(List.of(scene.lamp(Map.of("label", "old"))), as("user"));
    ApplyOptions older = new ApplyOptions().owner(scene.liveLamp()).prune(true);
    client.apply(List.of(scene.lamp(Map.of("label", "new"))), as("user"));
    client.apply(List.of(scene.configMap("settings", "new")), new ApplyOptions().owner(scene.liveLamp()).prune(true));
    assertThat(failure(() -> client.apply(List.of(scene.configMap("settings", "old")), older)).kind())
        .isEqualTo(ERROR_KIND_STALE);
    assertThat(scene.value("settings")).isEqualTo("new");
  }

  @Test
  void twoCalls() {
    client.apply(List.of(scene.lamp(Map.of())), as("user"));
    GenericKubernetesResource owner = scene.liveLamp();
    String secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: a}}";
    for (var action : List.of(RESULT_ACTION_CREATED, RESULT_ACTION_UNCHANGED)) {
      Outcome first = client.apply(List.of(secret),
          new ApplyOptions().owner(owner).prune(true).setName("login").waitFor(Duration.ofMinutes(2)));
      Outcome second = client.apply(List.of(Manifests.DEPLOYMENT),
          new ApplyOptions().owner(owner).prune(true).setName("web"));
      assertThat(actions(first)).containsExactly(action);
      assertThat(actions(second)).containsExactly(action);
    }
  }

  @Test
  void status() {
    client.apply(List.of(scene.lamp(Map.of("label", "old"))), as("user"));
    GenericKubernetesResource stale = scene.liveLamp();
    client.apply(List.of(scene.lamp(Map.of("label", "new"))), as("user"));
    List<Condition> conditions = List.of(new Condition("Ready", "True", "Lit", ""));
    client.applyStatus(stale, conditions, Map.of("phase", "On"), new StatusOptions());

    GenericKubernetesResource lamp = scene.liveLamp();
    assertThat(lamp.<String>get("spec", "label")).isEqualTo("new");
    assertThat(lamp.<String>get("status", "phase")).isEqualTo("On");
    assertThat(lamp.<Map<String, Object>>get("status", "conditions", 0))
        .containsEntry("reason", "Lit").containsEntry("observedGeneration", 1).containsKey("lastTransitionTime");
  }

  @Test
  void patch() {
    ConfigMap settings = scene.configMap("settings", "a");
    client.apply(List.of(settings));
    client.patch(settings, Patch.merge(Collections.singletonMap("data", Collections.singletonMap("key", null))));
    client.patch(settings, Patch.strategic("data: {strategic: b}"));
    client.patch(settings, Patch.json(List.of(Map.of("op", "add", "path", "/data/json", "value", "c"))));
    ConfigMap read = scene.live(settings, ConfigMap.class);
    Patched edited = client.edit(read, read.edit().addToData("edit", "d").build(),
        new PatchOptions().returnObject(true));
    assertThat(edited.result().getAction()).isEqualTo(RESULT_ACTION_CONFIGURED);
    assertThat(edited.sentPatch()).contains("edit").doesNotContain("strategic");
    assertThat(edited.objectAs(ConfigMap.class).getData())
        .isEqualTo(Map.of("strategic", "b", "json", "c", "edit", "d"));
  }

  @Test
  void extract() {
    ConfigMap ours = scene.configMap("settings", "a");
    client.apply(List.of(ours));
    client.apply(List.of(ours.edit().withData(Map.of("theirs", "b")).build()), as("user"));
    Extracted extracted = client.extract(ours);
    assertThat(extracted.objectAs(ConfigMap.class).getData()).isEqualTo(Map.of("key", "a"));
    assertThat(extracted.owners()).extracting(OwnedField::getPath, it -> it.getManager().getName())
        .contains(tuple(".data.key", "operator"), tuple(".data.theirs", "user"));
    assertThat(client.extract(ours, new ExtractOptions().fieldManager("user")).objectAs(ConfigMap.class).getData())
        .isEqualTo(Map.of("theirs", "b"));
  }

  @Test
  void emojiAnd64BitIntegers() {
    String text = "🚀 a/b \u007f \u0085 \u2028 <&>";
    long beyondDoubles = (1L << 53) + 1;
    Outcome outcome = client.apply(List.of(scene.lamp(Map.of("label", text, "hours", beyondDoubles))),
        new ApplyOptions().returnObjects(true));
    assertThat(outcome.objectAs("Lamp", "desk", Map.class).get("spec"))
        .isEqualTo(Map.of("label", text, "hours", beyondDoubles, "timer", 30L));

    client.apply(List.of(client.extract(scene.liveLamp()).objectAs(GenericKubernetesResource.class)));
    assertThat(scene.liveLamp().<Map<String, Object>>get("spec"))
        .isEqualTo(Map.of("label", text, "hours", beyondDoubles, "timer", 30));
  }

  @Test
  void fiveMegabyteBundle() {
    String value = "x".repeat(512 * 1024);
    List<ConfigMap> bundle = IntStream.range(0, 10).mapToObj(index -> scene.configMap("part-" + index, value)).toList();
    Outcome outcome = client.apply(bundle, new ApplyOptions().returnObjects(true));
    assertThat(outcome.results()).map(result -> outcome.objectAs(result, ConfigMap.class))
        .hasSize(10).allMatch(part -> part.getData().get("key").equals(value));
  }

  @Test
  void sidecarStartsLate(@TempDir Path folder) throws Exception {
    try (Sidecar sidecar = new Sidecar(transport, folder)) {
      CompletableFuture<Outcome> call = sidecar.client.async().apply(List.of(Manifests.CONFIG_MAP));
      while (((ManagedChannel) sidecar.client.channel()).getState(false) != ConnectivityState.TRANSIENT_FAILURE) {
        Thread.sleep(10);
      }
      sidecar.start();
      assertThat(actions(call.get())).containsExactly(RESULT_ACTION_CREATED);
    }
  }

  @Test
  void sidecarDiesMidStream(@TempDir Path folder) throws Exception {
    try (Sidecar sidecar = new Sidecar(transport, folder)) {
      sidecar.start();
      ApplyOptions waiting = new ApplyOptions().waitFor(Duration.ofMinutes(2));
      ApplydException cut = failure(() -> sidecar.client.applyEvents(List.of(Manifests.DEPLOYMENT), waiting, event -> {
        if (event.hasResult()) {
          sidecar.kill();
        }
      }));
      assertThat(cut.kind()).isEqualTo(ERROR_KIND_UNAVAILABLE);
      assertThat(cut.retryable()).isTrue();
      assertThat(cut.outcome().ready()).isFalse();
      assertThat(cut.outcome().summary()).isEmpty();
      assertThat(actions(cut.outcome())).containsExactly(RESULT_ACTION_CREATED);

      sidecar.start();
      assertThat(sidecar.client.info().getFake()).isTrue();
    }
  }

  /** A Lamp that a finalizer holds, with a member that the garbage collector cannot remove. */
  private GenericKubernetesResource ownerOfRole() {
    client.apply(List.of(scene.lamp(Map.of())), as("user"));
    client.patch(scene.liveLamp(), Patch.merge("metadata: {finalizers: [example.com/tidy]}"));
    client.apply(List.of(role()), new ApplyOptions().owner(scene.liveLamp()).prune(true));
    return scene.liveLamp();
  }

  private Map<String, Object> role() {
    return Map.of("apiVersion", "rbac.authorization.k8s.io/v1", "kind", "ClusterRole",
        "metadata", Map.of("name", scene.namespace));
  }
}
