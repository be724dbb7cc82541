package io.applyd.josdk.scenarios;

import io.applyd.ApplydClient;
import io.applyd.josdk.ApplydReconciler;
import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import java.util.Map;
import java.util.function.BiFunction;

/** An operator whose one function is the test's. */
@ControllerConfiguration(name = Dependents.NAME)
final class PageReconciler extends ApplydReconciler<Page> {
  private final BiFunction<Page, Context<Page>, Desired> function;

  PageReconciler(ApplydClient applyd, SetOptions options, BiFunction<Page, Context<Page>, Desired> function) {
    super(applyd, options);
    this.function = function;
  }

  static Desired textAndIngress(Page page, Context<Page> context) {
    return Desired.of(page.configMap(), page.ingress()).status(Map.of("note", page.getSpec().text()));
  }

  @Override
  protected Desired desired(Page page, Context<Page> context) {
    return function.apply(page, context);
  }
}
