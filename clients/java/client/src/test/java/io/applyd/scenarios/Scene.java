package io.applyd.scenarios;

import static org.junit.jupiter.api.Assertions.assertThrows;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.Outcome;
import io.applyd.Patch;
import io.applyd.PatchOptions;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.ResultAction;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.function.Executable;

/** A new namespace on the real control plane that on-cluster.sh starts. */
final class Scene implements AutoCloseable {
  enum Transport { UNIX, TCP }

  /** A custom kind with a status, and fields that serializers get wrong. */
  private static final String CRD = """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: lamps.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Lamp, plural: lamps}
        versions:
          - name: v1
            served: true
            storage: true
            subresources: {status: {}}
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    properties:
                      label: {type: string}
                      hours: {type: integer, format: int64}
                      timer: {type: integer, nullable: true, default: 30}
                      colours: {type: array, items: {type: string}}
                  status:
                    type: object
                    properties:
                      phase: {type: string}
                      conditions:
                        type: array
                        items:
                          type: object
                          required: [lastTransitionTime]
                          properties:
                            type: {type: string}
                            status: {type: string}
                            reason: {type: string}
                            message: {type: string}
                            observedGeneration: {type: integer}
                            lastTransitionTime: {type: string, format: date-time}
      """;

  final String namespace = "java-" + UUID.randomUUID();
  final String endpoint;
  final ApplydClient client;

  Scene(Transport transport) {
    endpoint = Objects.requireNonNull(System.getenv("TEST_" + transport + "_ENDPOINT"), "run this by `make test`");
    client = ApplydClient.builder("operator").endpoint(endpoint).build();
    client.apply(List.of(CRD, Map.of("apiVersion", "v1", "kind", "Namespace", "metadata", Map.of("name", namespace))));
  }

  static List<ResultAction> actions(Outcome outcome) {
    return outcome.results().stream().map(ObjectResult::getAction).toList();
  }

  static ApplydException failure(Executable call) {
    return assertThrows(ApplydException.class, call);
  }

  static ApplyOptions as(String manager) {
    return new ApplyOptions().fieldManager(manager);
  }

  ConfigMap configMap(String name, String value) {
    return new ConfigMapBuilder().withNewMetadata().withNamespace(namespace).withName(name).endMetadata()
        .addToData("key", value).build();
  }

  Map<String, Object> lamp(Map<String, ?> spec) {
    return Map.of("apiVersion", "example.com/v1", "kind", "Lamp",
        "metadata", Map.of("namespace", namespace, "name", "desk"), "spec", spec);
  }

  /** Reads by a patch that changes nothing. */
  <T> T live(Object object, Class<T> type) {
    return client.patch(object, Patch.merge("{}"), new PatchOptions().returnObject(true)).objectAs(type);
  }

  GenericKubernetesResource liveLamp() {
    return live(lamp(Map.of()), GenericKubernetesResource.class);
  }

  String value(String configMap) {
    return live(configMap(configMap, ""), ConfigMap.class).getData().get("key");
  }

  @Override
  public void close() {
    client.close();
  }
}
