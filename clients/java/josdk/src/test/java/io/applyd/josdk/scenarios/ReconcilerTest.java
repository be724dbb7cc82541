package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.josdk.ApplydEventSource;
import io.applyd.josdk.ApplydReconciler;
import io.applyd.josdk.Desired;
import io.applyd.josdk.LiveObjects;
import io.applyd.josdk.SetOptions;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The reconciler base in a running operator, on the real API server. */
class ReconcilerTest {
  private final Stage stage = Stage.real();

  @AfterEach
  void close() {
    stage.close();
  }

  @Test
  void setIsAppliedRepairedAndPruned() {
    stage.start(new SetOptions(), PageReconciler::textAndIngress);
    stage.order("hello", "home.example.com");
    Page page = stage.awaitReason("Ready");
    assertThat(page.getStatus().note()).isEqualTo("hello");
    assertThat(page.getFinalizers()).isEmpty();
    assertThat(stage.get(Ingress.class).hasOwnerReferenceFor(page)).isTrue();
    eventually(() -> assertThat(stage.events()).extracting(Event::getReason).contains("Created"));

    stage.resource(ConfigMap.class).edit(live -> live.edit().addToData("text", "defaced").build());
    stage.awaitText("hello");
    stage.resource(ConfigMap.class).delete();
    stage.awaitText("hello");

    stage.order("hello", null);
    stage.awaitReason("Ready");
    assertThat(stage.get(Ingress.class)).isNull();
  }

  @Test
  void exceptionIsReportedWithoutItsTextAndRetried() {
    AtomicBoolean broken = new AtomicBoolean();
    stage.start(new SetOptions(), (page, context) -> {
      if (broken.get()) {
        throw new IllegalStateException("the password is hunter2");
      }
      return PageReconciler.textAndIngress(page, context);
    });
    stage.order("first", "home.example.com");
    stage.awaitReason("Ready");

    broken.set(true);
    stage.order("second", null);
    Page failed = stage.awaitReason("ReconcileError");
    assertThat(failed.getStatus().note()).isEqualTo("first");
    assertThat(stage.get(Ingress.class)).isNotNull();
    eventually(() -> assertThat(stage.events()).extracting(Event::getType, Event::getReason)
        .contains(tuple("Warning", "ReconcileError")));
    assertThat(List.of(failed.getStatus(), stage.events()).toString())
        .contains("IllegalStateException").doesNotContain("hunter2");

    broken.set(false);
    assertThat(stage.awaitReason("Ready").getStatus().note()).isEqualTo("second");
  }

  @Test
  void refusedApplyStillWritesTheStatus() {
    stage.start(new SetOptions(), PageReconciler::textAndIngress);
    stage.order("hello", "Not A Host");
    assertThat(stage.awaitReason("Invalid").getStatus().note()).isEqualTo("hello");

    stage.order("hello", "home.example.com");
    stage.awaitReason("Ready");
  }

  @Test
  void refusedStatusFieldShowsInTheCondition() {
    stage.start(new SetOptions(), (page, context) ->
        Desired.of(page.configMap()).status(Map.of(page.getSpec().text(), "set")));
    stage.order("note", null);
    stage.awaitReason("Ready");

    stage.order("notInTheSchema", null);
    assertThat(stage.awaitReason("ReconcileError").getStatus().note()).isEqualTo("set");
  }

  @Test
  void desiringNothingEmptiesTheSetOnlyIfAllowed() {
    BiFunction<Page, Context<Page>, Desired> function = (page, context) -> switch (page.getSpec().text()) {
      case "null" -> null;
      case "nothing" -> Desired.of(page.ingress());
      default -> Desired.of(page.configMap());
    };
    stage.start(new SetOptions(), function);
    stage.order("hello", null);
    stage.awaitReason("Ready");

    stage.order("null", null);
    stage.awaitReason("ReconcileError");
    stage.order("nothing", null);
    stage.awaitReason("Invalid");
    assertThat(stage.get(ConfigMap.class)).isNotNull();

    stage.stopOperators();
    stage.start(new SetOptions().allowEmpty(true), function);
    eventually(() -> assertThat(stage.get(ConfigMap.class)).isNull());
  }

  @Test
  void renamedManagerLeavesNothingStale() {
    stage.start(new PageReconciler(stage.applyd("old-name"), new SetOptions(), (page, context) ->
        Desired.of(page.configMap(), page.ingress())
            .status(Map.of("note", "old", "conditions", List.of(Map.of("type", "Legacy", "status", "True"))))));
    stage.order("hello", "home.example.com");
    assertThat(stage.awaitReason("Ready").getStatus().conditions()).hasSize(2);
    stage.stopOperators();

    stage.order("renamed", "home.example.com");
    stage.start(new SetOptions().previousSet("old-name", ""), (page, context) -> Desired.of(page.configMap()));
    Page.Status status = stage.awaitReason("Ready").getStatus();
    assertThat(status.conditions()).extracting(Condition::getType).containsExactly("Ready");
    assertThat(status.note()).isNull();
    assertThat(stage.get(Ingress.class)).isNull();
  }

  @Test
  void functionSeesTheLiveObjectsAndSetsFurtherOptions() {
    stage.start(new SetOptions().liveObjects(true), (page, context) -> {
      LiveObjects live = context.getSecondaryResource(LiveObjects.class).orElseThrow();
      String uid = live.get(ConfigMap.class, "home").map(seen -> seen.getMetadata().getUid()).orElse("none");
      return Desired.of(page.configMap(), page.ingress())
          .status(Map.of("note", uid + " and " + live.list(Ingress.class).size()))
          .options(options -> options.readinessRule("ConfigMap", "has(self.data.approved)", ""));
    });
    stage.order("hello", "home.example.com");
    stage.awaitReason("Progressing");

    String uid = stage.resource(ConfigMap.class).edit(live -> live.edit().addToData("approved", "yes").build())
        .getMetadata().getUid();
    assertThat(stage.awaitReason("Ready").getStatus().note()).startsWith(uid);
  }

  @Test
  void watchFollowsTheControllersNamespaces() {
    String second = stage.newNamespace();
    stage.start(new SetOptions(), PageReconciler::textAndIngress).changeNamespaces(stage.namespace, second);
    Resource<ConfigMap> text = stage.user.configMaps().inNamespace(second).withName("home");
    Page page = stage.orderIn(second, "hello", null);
    eventually(() -> assertThat(stage.user.resource(page).get().getStatus()).isNotNull());

    text.delete();
    eventually(() -> assertThat(text.get()).isNotNull());
  }

  @Test
  void eventSourceAloneServesAReconcilerOfOnesOwn() {
    ApplydClient applyd = stage.applyd("page-operator");
    stage.start(new OwnReconciler(applyd));
    stage.order("hello", null);
    stage.awaitText("hello");

    stage.resource(ConfigMap.class).delete();
    stage.awaitText("hello");
  }

  @Test
  void ownerMayBeClusterScopedAndHaveNoStatus() {
    IngressClass owner = stage.user.resource(new IngressClassBuilder()
        .withNewMetadata().withName(stage.namespace).endMetadata()
        .withNewSpec().withController("example.com/ingress").endSpec().build()).create();
    stage.start(new IngressClasses(stage.applyd("classes"), stage.namespace));
    stage.awaitText(stage.namespace);
    assertThat(stage.get(ConfigMap.class).hasOwnerReferenceFor(owner)).isTrue();

    stage.resource(ConfigMap.class).delete();
    stage.awaitText(stage.namespace);
  }

  private static final class IngressClasses extends ApplydReconciler<IngressClass> {
    IngressClasses(ApplydClient applyd, String namespace) {
      super(applyd, new SetOptions().namespace(namespace).writeStatus(false));
    }

    @Override
    protected Desired desired(IngressClass owner, Context<IngressClass> context) {
      return Desired.of(new ConfigMapBuilder().withNewMetadata().withName("home").endMetadata()
          .addToData("text", owner.getMetadata().getName()).build());
    }
  }

  private static final class OwnReconciler implements Reconciler<Page> {
    private final ApplydClient applyd;

    OwnReconciler(ApplydClient applyd) {
      this.applyd = applyd;
    }

    @Override
    public UpdateControl<Page> reconcile(Page page, Context<Page> context) {
      applyd.apply(List.of(page.configMap()), new ApplyOptions().owner(page).prune(true));
      return UpdateControl.noUpdate();
    }

    @Override
    public List<EventSource<?, Page>> prepareEventSources(EventSourceContext<Page> context) {
      return List.of(new ApplydEventSource<>(applyd, context));
    }
  }
}
