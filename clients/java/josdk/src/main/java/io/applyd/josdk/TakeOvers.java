package io.applyd.josdk;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.ConfigurationService;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;

/** Lets one controller of a kind take over. It takes for a leftover whatever a second has yet to adopt. */
final class TakeOvers {
  /** For each operator, which has one such service: the controller's name by its kind. */
  private static final Map<ConfigurationService, Map<String, String>> CLAIMS = new WeakHashMap<>();

  private TakeOvers() {}

  static synchronized void claim(ControllerConfiguration<?> controller) {
    String kind = HasMetadata.getFullResourceName(controller.getResourceClass());
    String first = CLAIMS.computeIfAbsent(controller.getConfigurationService(), operator -> new HashMap<>())
        .computeIfAbsent(kind, unclaimed -> controller.getName());
    if (!first.equals(controller.getName())) {
      throw new IllegalStateException("the controllers " + first + " and " + controller.getName() + " of " + kind
          + " both have takeOver, and would prune each other's objects as leftovers: move them all into one");
    }
  }
}
