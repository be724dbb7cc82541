package io.applyd.scenarios;

/** Objects that several scenarios apply. */
final class Manifests {
  static final String CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {key: a}}";
  /** Never ready by itself: no controller runs. */
  static final String DEPLOYMENT = """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 4
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: example.invalid/web:1}]}
      """;

  private Manifests() {}
}
