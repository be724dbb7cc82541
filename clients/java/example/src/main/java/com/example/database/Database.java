package com.example.database;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;

/** The custom resource of examples/database-crd.yaml. */
@Group("example.com")
@Version("v1")
@SuppressWarnings("serial") // Custom resources travel as JSON only.
public final class Database extends CustomResource<Database.Spec, Database.Status> implements Namespaced {
  /** What the user asks for. The host may be null. */
  public record Spec(String size, String version, Integer replicas, String host) {}

  /** What the operator reports. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Status(List<Condition> conditions) {}
}
