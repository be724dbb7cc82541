package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A set with a member in another namespace, which the garbage collector cannot delete. On the real API server. */
class CleanUpTest {
  private final Stage stage = Stage.real();
  private final String elsewhere = stage.newNamespace();
  private final Resource<ConfigMap> copy = stage.user.configMaps().inNamespace(elsewhere).withName("home");

  @AfterEach
  void close() {
    stage.close();
  }

  @Test
  void ownerStaysUntilItsMembersAreGone() {
    stage.start(new SetOptions(), this::withCopy);
    stage.order("hello", null);
    assertThat(stage.awaitReason("Ready").getFinalizers()).containsExactly("example.com/cleanup");
    copy.edit(live -> live.edit().editMetadata().addToFinalizers("example.com/hold").endMetadata().build());

    stage.resource(Page.class).delete();
    eventually(() -> assertThat(copy.get().isMarkedForDeletion()).isTrue());
    assertThat(stage.get(Page.class)).isNotNull();

    copy.edit(live -> live.edit().editMetadata().withFinalizers().endMetadata().build());
    eventually(() -> assertThat(stage.get(Page.class)).isNull());
    assertThat(copy.get()).isNull();
  }

  @Test
  void ownerThatWasDeletedDuringARenameIsCleanedUp() {
    stage.start(new PageReconciler(stage.applyd("old-name"), new SetOptions(), this::withCopy));
    stage.order("hello", null);
    stage.awaitReason("Ready");
    stage.stopOperators();
    stage.resource(Page.class).delete();

    AtomicBoolean called = new AtomicBoolean();
    stage.start(new SetOptions().previousSet("old-name", ""), (page, context) -> {
      called.set(true);
      return withCopy(page, context);
    });
    eventually(() -> assertThat(stage.get(Page.class)).isNull());
    assertThat(copy.get()).isNull();
    assertThat(called).isFalse();
  }

  @Test
  void ownerThatIsDeletedInMidReconcileLeavesNothing() {
    stage.start(new SetOptions(), (page, context) -> {
      if (page.getSpec().text().equals("last")) {
        stage.resource(Page.class).delete();
      }
      return withCopy(page, context);
    });
    stage.order("first", null);
    stage.awaitReason("Ready");

    stage.order("last", null);
    eventually(() -> assertThat(stage.get(Page.class)).isNull());
    stage.stopOperators();
    assertThat(copy.get()).isNull();
  }

  @Test
  void formerOperatorsFinalizerIsTakenOffIfItIsNamed() {
    stage.order("hello", null);
    stage.resource(Page.class).edit(page -> {
      page.addFinalizer("pages.example.com/finalizer");
      return page;
    });
    stage.start(new SetOptions().finalizer("pages.example.com/finalizer"), PageReconciler::textAndIngress);
    stage.awaitReason("Ready");

    stage.resource(Page.class).delete();
    eventually(() -> assertThat(stage.get(Page.class)).isNull());
  }

  private Desired withCopy(Page page, Context<Page> context) {
    return Desired.of(page.configMap().edit().editMetadata().withNamespace(elsewhere).endMetadata().build());
  }
}
