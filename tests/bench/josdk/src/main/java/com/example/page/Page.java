package com.example.page;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;

/** The benchmark's custom resource. */
@Group("example.com")
@Version("v1")
@SuppressWarnings("serial") // Custom resources travel as JSON only.
public final class Page extends CustomResource<Page.Spec, Page.Status> implements Namespaced {
  /** What the user asks for. */
  public record Spec(String html, String host, String image) {}

  /** What the operator reports. */
  public record Status(List<Condition> conditions) {}
}
