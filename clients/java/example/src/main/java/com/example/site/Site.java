package com.example.site;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;

/** A web application with its database. */
@Group("example.com")
@Version("v1")
@SuppressWarnings("serial") // Custom resources travel as JSON only.
public final class Site extends CustomResource<Site.Spec, Site.Status> implements Namespaced {
  /** What the user asks for. The settings and the host may be null. */
  public record Spec(
      String image, String version, Integer replicas, Map<String, String> settings, String storage, String host) {}

  /** What the operator reports. */
  public record Status(String url, List<Condition> conditions) {}
}
