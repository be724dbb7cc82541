package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.as;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_INVALID;
import static io.applyd.v1.ResultAction.RESULT_ACTION_DELETED;
import static io.applyd.v1.ResultAction.RESULT_ACTION_SKIPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Condition;
import io.applyd.DeleteOptions;
import io.applyd.ExtractOptions;
import io.applyd.Extracted;
import io.applyd.Item;
import io.applyd.Outcome;
import io.applyd.Patch;
import io.applyd.PatchOptions;
import io.applyd.v1.Conflict;
import io.applyd.v1.DeleteResponse;
import io.applyd.v1.DiffDetail;
import io.applyd.v1.ObjectRef;
import io.applyd.v1.OwnedField;
import io.applyd.v1.Resolution;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The options that no contract scenario uses, on the real API server. */
class OptionsTest {
  private final Scene scene = new Scene(Scene.Transport.TCP);
  private final ApplydClient client = scene.client;
  private final ConfigMap ours = scene.configMap("settings", "ours");

  @AfterEach
  void close() {
    scene.close();
  }

  @Test
  void rulesDecideWhoKeepsEachField() {
    client.apply(List.of(scene.configMap("settings", "theirs")), as("user"));
    client.apply(List.of(Item.of(ours).createOnly(true)));
    assertThat(client.apply(List.of(Item.of(ours).keepLive(".data.key"))).conflicts()).isEmpty();
    assertThat(client.apply(List.of(Item.of(ours).yieldFields(".data.key"))).conflicts())
        .extracting(Conflict::getResolution).containsExactly(Resolution.RESOLUTION_YIELDED);
    assertThat(scene.value("settings")).isEqualTo("theirs");
    client.apply(List.of(Item.of(ours).forceFields(".data.key")));
    assertThat(scene.value("settings")).isEqualTo("ours");
  }

  @Test
  void ownerCanBeBlockedAndGivenAFinalizer() {
    ConfigMap owner = client.apply(List.of(scene.configMap("owner", "")), new ApplyOptions().returnObjects(true))
        .objectAs("ConfigMap", "owner", ConfigMap.class);
    ConfigMap elsewhere = ours.edit().editMetadata().withNamespace("default").withName(scene.namespace).endMetadata()
        .build();
    client.apply(List.of(ours, elsewhere),
        new ApplyOptions().owner(owner).prune(true).blockOwnerDeletion(true).finalizer("example.com/cleanup"));

    assertThat(scene.live(ours, ConfigMap.class).getMetadata().getOwnerReferences().get(0).getBlockOwnerDeletion())
        .isTrue();
    assertThat(scene.live(owner, ConfigMap.class).getFinalizers()).containsExactly("example.com/cleanup");
  }

  @Test
  void driftIsReportedAndMigrationRemovesIt() {
    client.apply(List.of(ours.edit().addToData("extra", "a").build()), as("legacy"));
    assertThat(client.apply(List.of(ours), new ApplyOptions().reportDrift(true)).drift().get(0).getFieldsList())
        .extracting(OwnedField::getPath).containsExactly(".data.extra");
    Outcome migrated =
        client.apply(List.of(ours), new ApplyOptions().migrateFrom("legacy").diff(DiffDetail.DIFF_DETAIL_UNIFIED));
    assertThat(migrated.diffs().get(0).getUnified()).contains("-  extra: a");
  }

  @Test
  void emptyingNamedSetNeedsConsent() {
    ApplyOptions set = new ApplyOptions().namespace(scene.namespace).prune(true).setName("shop");
    client.apply(List.of(ours), set);
    assertThat(failure(() -> client.apply(List.of(), set)).kind()).isEqualTo(ERROR_KIND_INVALID);
    assertThat(actions(client.apply(List.of(), set.allowEmpty(true)))).contains(RESULT_ACTION_DELETED);
  }

  @Test
  void refusalNamesTheSource() {
    ApplydException refusal = failure(() -> client.apply(List.of(Item.of("a: [").source("shop.yaml"))));
    assertThat(refusal.kind()).isEqualTo(ERROR_KIND_INVALID);
    assertThat(refusal.outcome().conditions())
        .containsExactly(new Condition("Ready", "False", "Invalid", refusal.getMessage()));
    assertThat(refusal).hasMessageContaining("shop.yaml");
  }

  @Test
  void deleteTakesObjectsAndReferencesAndSparesWhatIsRetained() {
    ConfigMap named = scene.configMap("named", "a");
    Item retained = Item.of(scene.configMap("retained", "a")).retain(true);
    client.apply(List.of(ours, named, retained));
    client.delete(List.of(ours), new DeleteOptions().dryRun(true));
    List<DeleteResponse> events = new ArrayList<>();
    Outcome outcome = client.deleteEvents(List.of(ours, Optional.of(client.reference(named)), retained),
        new DeleteOptions().waitFor(Duration.ofMinutes(1)), events::add);
    assertThat(actions(outcome))
        .containsExactlyInAnyOrder(RESULT_ACTION_DELETED, RESULT_ACTION_DELETED, RESULT_ACTION_SKIPPED);
    assertThat(events.get(0).hasPlan()).isTrue();
    assertThat(outcome.summary()).contains(events.get(events.size() - 1).getSummary());
  }

  @Test
  void namespaceTellsTwoResultsOfOneNameApart() {
    try (Scene other = new Scene(Scene.Transport.TCP)) {
      Outcome outcome =
          client.apply(List.of(ours, other.configMap("settings", "theirs")), new ApplyOptions().returnObjects(true));
      assertThat(outcome.objectAs(outcome.result("ConfigMap", "settings", other.namespace), ConfigMap.class).getData())
          .containsEntry("key", "theirs");
      assertThatIllegalArgumentException().isThrownBy(() -> outcome.result("ConfigMap", "settings"))
          .withMessageContaining("2 results");
      assertThatIllegalArgumentException().isThrownBy(() -> outcome.result("Secret", "settings"))
          .withMessageContaining("0 results");
    }
  }

  @Test
  void liveObjectMustBeAskedFor() {
    Outcome outcome = client.apply(List.of(ours));
    assertThatIllegalStateException().isThrownBy(() -> outcome.objectAs("ConfigMap", "settings", ConfigMap.class))
        .withMessageContaining("returnObjects(true)");
  }

  @Test
  void emptyManagerExtractsTheOwnersAlone() {
    client.apply(List.of(ours));
    Extracted extracted = client.extract(ours, new ExtractOptions().fieldManager(""));
    assertThat(extracted.owners()).extracting(OwnedField::getPath).containsExactly(".data.key");
    assertThatIllegalStateException().isThrownBy(() -> extracted.objectAs(ConfigMap.class))
        .withMessageContaining("only the owners");
  }

  @Test
  void emptyManagerNeverWritesUnderTheClientsName() {
    client.apply(List.of(ours));
    assertThat(failure(() -> client.apply(List.of(scene.configMap("settings", "other")), as(""))).kind())
        .isEqualTo(ERROR_KIND_INVALID);
    Patch change = Patch.merge("data: {key: other}");
    assertThat(failure(() -> client.patch(ours, change, new PatchOptions().fieldManager(""))).kind())
        .isEqualTo(ERROR_KIND_INVALID);
    assertThat(scene.value("settings")).isEqualTo("ours");
  }

  @Test
  void referenceCannotStandForAnObject() {
    ObjectRef named = client.reference(ours);
    assertThatIllegalArgumentException().isThrownBy(() -> client.delete(List.of(Item.of(named).retain(true))))
        .withMessageContaining("has no options");
    assertThatIllegalArgumentException().isThrownBy(() -> client.apply(List.of(named)))
        .withMessageContaining("only names an object");
  }

  @Test
  void nestedListsKeepTheirItemsOptions() {
    List<ConfigMap> pair = List.of(scene.configMap("first", "a"), scene.configMap("second", "a"));
    List<?> retained = List.of(List.of(Item.of(ours).retain(true), Optional.empty()), Item.of(pair).retain(true));
    client.apply(retained);
    assertThat(actions(client.delete(retained))).hasSize(3).containsOnly(RESULT_ACTION_SKIPPED);
  }
}
