package io.applyd.scenarios;

import static io.applyd.scenarios.Heard.LOST;
import static io.applyd.scenarios.Heard.SYNCED;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_INVALID;
import static io.applyd.v1.ErrorKind.ERROR_KIND_UNSUPPORTED;
import static io.applyd.v1.TriggerCause.TRIGGER_CAUSE_CHANGED;
import static io.applyd.v1.TriggerCause.TRIGGER_CAUSE_DELETED;
import static io.applyd.v1.TriggerCause.TRIGGER_CAUSE_DRIFTED;
import static io.applyd.v1.TriggerCause.TRIGGER_CAUSE_RESYNC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.Item;
import io.applyd.MemberEvent;
import io.applyd.Outcome;
import io.applyd.Patch;
import io.applyd.PatchOptions;
import io.applyd.Watch;
import io.applyd.WatchOptions;
import io.applyd.testing.FakeCluster;
import io.applyd.v1.FieldManager;
import io.applyd.v1.Health;
import io.applyd.v1.Trigger;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Watches of applyd itself. */
class WatchTest {
  private static final Duration FOREVER = Duration.ofDays(1);

  private final Heard heard = new Heard();

  private static ApplyOptions inSet() {
    return new ApplyOptions().prune(true).setName("web");
  }

  @ParameterizedTest
  @EnumSource
  void watchOutlivesItsSidecar(Scene.Transport transport, @TempDir Path folder)
      throws IOException, InterruptedException {
    try (Sidecar sidecar = new Sidecar(transport, folder); Watch watch = sidecar.client.watch(heard)) {
      assertThat(watch.healthy()).isFalse();
      sidecar.start();
      assertThat(heard.next()).isEqualTo(SYNCED);

      sidecar.kill();
      heard.next(Health.class, LOST::equals);
      assertThat(watch.healthy()).isFalse();
      sidecar.start();
      assertThat(heard.next()).isEqualTo(SYNCED);

      Outcome outcome = sidecar.client.apply(List.of(Manifests.CONFIG_MAP), inSet());
      sidecar.client.delete(List.of(outcome.results().get(0).getObject()));
      assertThat(heard.trigger(TRIGGER_CAUSE_DELETED).getSetName()).isEqualTo("web");
      assertThat(watch.healthy()).isTrue();
    }
  }

  @Nested
  class OnTheFake extends Triggers {
    private FakeCluster fake;

    @BeforeEach
    void start() {
      fake = FakeCluster.start();
      client = fake.client();
      namespace = "default";
    }

    @AfterEach
    void stop() {
      fake.close();
    }

    @Test
    void refusalIsTheTypedError() {
      Watch nameless = client.watch(new WatchOptions().fieldManager(""), heard);
      assertThat(failure(() -> nameless.awaitSynced(FOREVER)).kind()).isEqualTo(ERROR_KIND_INVALID);
      Watch demanding = client.watch(new WatchOptions().requiredFeatures("teleport"), heard);
      assertThat(failure(() -> demanding.awaitSynced(FOREVER)).kind()).isEqualTo(ERROR_KIND_UNSUPPORTED);
    }
  }

  @Nested
  class OnTheControlPlane extends Triggers {
    private Scene scene;

    @BeforeEach
    void start() {
      scene = new Scene(Scene.Transport.UNIX);
      client = scene.client;
      namespace = scene.namespace;
    }

    @AfterEach
    void stop() {
      scene.close();
    }
  }

  /** The scenarios that hold on any cluster. */
  abstract class Triggers {
    ApplydClient client;
    String namespace;

    private Map<String, Object> object(String kind, String name, String value) {
      return Map.of("apiVersion", "v1", "kind", kind, "metadata", Map.of("namespace", namespace, "name", name),
          "data", Map.of("key", value));
    }

    private Map<String, Object> settings() {
      return object("ConfigMap", "settings", "a");
    }

    private ConfigMap create(String name) {
      return client.apply(List.of(object("ConfigMap", name, "a")), Scene.as("user").returnObjects(true))
          .objectAs("ConfigMap", name, ConfigMap.class);
    }

    private void edit(Object object, String key) {
      client.patch(object, Patch.merge(Map.of("data", Map.of(key, "b"))), new PatchOptions().fieldManager("editor"));
    }

    private void watch(WatchOptions options) {
      client.watch(options.namespaces(namespace), heard).awaitSynced(FOREVER);
    }

    private Outcome apply(Object object, ApplyOptions options) {
      return client.apply(List.of(object), options.namespace(namespace));
    }

    @Test
    void editedMemberTriggersWithItsPathsAndManager() throws InterruptedException {
      ConfigMap owner = create("owner");
      assertThat(apply(settings(), inSet().owner(owner)).watched()).isFalse();
      watch(new WatchOptions());
      assertThat(heard.trigger(TRIGGER_CAUSE_RESYNC).getOwner().getUid()).isEqualTo(owner.getMetadata().getUid());
      assertThat(apply(settings(), inSet().owner(owner)).watched()).isTrue();

      edit(settings(), "key");
      Trigger trigger = heard.trigger(TRIGGER_CAUSE_DRIFTED);
      assertThat(trigger.getOwner().getName()).isEqualTo("owner");
      assertThat(trigger.getMember().getName()).isEqualTo("settings");
      assertThat(trigger.getPathsList()).containsExactly(".data.key");
      assertThat(trigger.getManagersList()).map(FieldManager::getName).containsExactly("editor");
    }

    @Test
    void deletedMemberTriggers() throws InterruptedException {
      watch(new WatchOptions());
      apply(settings(), inSet());
      client.delete(List.of(settings()));
      Trigger trigger = heard.trigger(TRIGGER_CAUSE_DELETED);
      assertThat(trigger.hasOwner()).isFalse();
      assertThat(List.of(trigger.getNamespace(), trigger.getSetName(), trigger.getMember().getName()))
          .containsExactly(namespace, "web", "settings");
    }

    @Test
    void changedReadTriggers() throws InterruptedException {
      ConfigMap input = create("input");
      watch(new WatchOptions());
      apply(settings(), inSet().reads(input, null, Optional.empty()));
      edit(input, "key");
      assertThat(heard.trigger(TRIGGER_CAUSE_CHANGED).getMember().getName()).isEqualTo("input");
    }

    @Test
    void readThatChangedBeforeTheApplyTriggers() throws InterruptedException {
      ConfigMap stale = create("input");
      edit(stale, "key");
      watch(new WatchOptions());
      apply(settings(), inSet().reads(List.of(stale)));
      assertThat(heard.trigger(TRIGGER_CAUSE_CHANGED).getMember().getName()).isEqualTo("input");
    }

    @Test
    void readThatWasNotFoundTriggersWhenItAppears() throws InterruptedException {
      watch(new WatchOptions());
      apply(settings(), inSet().reads(client.reference(object("ConfigMap", "input", ""))));
      create("input");
      assertThat(heard.trigger(TRIGGER_CAUSE_CHANGED).getMember().getName()).isEqualTo("input");
    }

    @Test
    void watchedFieldTriggers() throws InterruptedException {
      watch(new WatchOptions());
      apply(Item.of(settings()).watchFields(".data.address"), inSet());
      edit(settings(), "address");
      assertThat(heard.trigger(TRIGGER_CAUSE_CHANGED).getPathsList()).containsExactly(".data.address");
    }

    @Test
    void membersComeBeforeSyncedAndPrintNoSecret() throws InterruptedException {
      Map<String, Object> login = object("Secret", "login", "aHVudGVyMg==");
      apply(login, inSet());
      watch(new WatchOptions().members(true));
      MemberEvent member = (MemberEvent) heard.next();
      assertThat(member.objectAs(Secret.class).getData()).containsEntry("key", "aHVudGVyMg==");
      assertThat(member).hasToString("MemberEvent[Secret " + namespace + "/login]");
      assertThat(member.setName()).isEqualTo("web");
      assertThat(member.owner()).isEmpty();

      client.delete(List.of(login));
      MemberEvent gone = heard.next(MemberEvent.class, MemberEvent::deleted);
      assertThat(gone.hasContent()).isFalse();
      assertThatIllegalStateException().isThrownBy(() -> gone.objectAs(Secret.class));
    }
  }
}
