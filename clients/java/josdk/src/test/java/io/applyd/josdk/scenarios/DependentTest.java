package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.applyd.ApplydClient;
import io.applyd.josdk.ApplydDependentResource;
import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The set as one step of a managed workflow. */
@ExtendWith(ApplydExtension.class)
class DependentTest {
  /** The SDK makes the steps itself, on the thread that registers their reconciler. */
  private static final ThreadLocal<ApplydClient> APPLYD = new ThreadLocal<>();

  private Stage stage;

  @BeforeEach
  void open(FakeCluster fake) {
    stage = Stage.on(fake);
    APPLYD.set(stage.applyd("page-operator"));
  }

  @AfterEach
  void close() {
    stage.close();
  }

  @Test
  void laterStepWaitsForTheSetWhichIsCleanedUpInTheEnd(FakeCluster fake) {
    SetThenSecret reconciler = new SetThenSecret();
    stage.start(reconciler);
    stage.order("hello", null);
    assertThat(stage.awaitReason("Progressing").getFinalizers()).containsExactly("example.com/cleanup");
    eventually(() -> assertThat(reconciler.ready).contains(false));
    assertThat(stage.get(Secret.class)).isNull();

    fake.markReady(stage.get(Deployment.class));
    eventually(() -> assertThat(reconciler.ready).contains(true));
    assertThat(stage.get(Secret.class)).isNotNull();

    stage.resource(Page.class).delete();
    eventually(() -> assertThat(stage.get(Page.class)).isNull());
    assertThat(stage.user.configMaps().inNamespace("default").withName("home").get()).isNull();
  }

  @Test
  void failureFailsTheStep() {
    SetThenSecret reconciler = new SetThenSecret();
    stage.start(reconciler);
    stage.order("hello", "Not A Host");
    stage.awaitReason("Invalid");
    stage.stopOperators();

    assertThat(reconciler.ready).isEmpty();
  }

  @Test
  void exceptionsTextStaysOutOfTheLog() {
    try (CapturedLog log = new CapturedLog()) {
      stage.start(new Throws());
      stage.order("hunter2", null);
      eventually(() -> assertThat(log.text()).contains("cannot apply the set", "Parsing.desired"));
      stage.stopOperators();

      assertThat(log.text()).contains("NumberFormatException").doesNotContain("hunter2");
    }
  }

  @Test
  void controllersThatWouldPruneEachOtherAreRefused() {
    Operator operator = new Operator(settings -> settings.withKubernetesClient(stage.user));
    SetOptions options = new SetOptions().takeOver();
    operator.register(new PageReconciler(stage.applyd("one"), options, PageReconciler::textAndIngress));

    assertThatThrownBy(() -> operator.register(new TakesOver())).hasStackTraceContaining("both have takeOver");
  }

  @Test
  void stepsThatWouldPruneEachOtherAreRefused() {
    assertThatThrownBy(() -> stage.start(new TwoSets())).hasStackTraceContaining("already registered");
    assertThatThrownBy(() -> stage.start(new TakeOverBesideSecret())).hasStackTraceContaining("takeOver would prune");
  }

  public static class WholeSet extends ApplydDependentResource<Page> {
    public WholeSet() {
      this(new SetOptions());
    }

    WholeSet(SetOptions options) {
      super(APPLYD.get(), options);
    }

    @Override
    protected Desired desired(Page page, Context<Page> context) {
      return Desired.of(page.deployment(), page.ingress(),
          page.configMap().edit().editMetadata().withNamespace("default").endMetadata().build());
    }
  }

  public static final class TakingOver extends WholeSet {
    public TakingOver() {
      super(new SetOptions().takeOver());
    }
  }

  public static final class Parsing extends WholeSet {
    @Override
    protected Desired desired(Page page, Context<Page> context) {
      return Desired.of(Integer.parseInt(page.getSpec().text()));
    }
  }

  @Workflow(dependents = @Dependent(type = Parsing.class))
  static final class Throws extends SetThenSecret {}

  @Workflow(dependents = @Dependent(type = TakingOver.class))
  static final class TakesOver extends SetThenSecret {}

  @Workflow(dependents = {
    @Dependent(name = "set", type = WholeSet.class, readyPostcondition = ApplydDependentResource.Ready.class),
    @Dependent(type = Dependents.Password.class, dependsOn = "set"),
  })
  static class SetThenSecret implements Reconciler<Page> {
    final List<Boolean> ready = new CopyOnWriteArrayList<>();

    @Override
    public UpdateControl<Page> reconcile(Page page, Context<Page> context) {
      ready.add(ApplydDependentResource.outcome(context).orElseThrow().ready());
      return UpdateControl.noUpdate();
    }
  }

  @Workflow(dependents = {@Dependent(name = "a", type = WholeSet.class), @Dependent(name = "b", type = WholeSet.class)})
  static final class TwoSets extends SetThenSecret {}

  @Workflow(dependents = {@Dependent(type = TakingOver.class), @Dependent(type = Dependents.Password.class)})
  static final class TakeOverBesideSecret extends SetThenSecret {}
}
