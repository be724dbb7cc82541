package io.applyd;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** How a client starts its own applyd. See {@link ApplydClient.Builder#spawn(SpawnOptions)}. */
public final class SpawnOptions {
  private final List<String> args = new ArrayList<>();
  private Path kubeconfig;
  private String context;

  /** The default is KUBECONFIG, ~/.kube/config, or else the pod's service account. */
  public SpawnOptions kubeconfig(Path kubeconfig) {
    this.kubeconfig = Objects.requireNonNull(kubeconfig, "kubeconfig");
    return this;
  }

  /** The kubeconfig's context to use, in place of its current one. */
  public SpawnOptions context(String context) {
    this.context = Objects.requireNonNull(context, "context");
    return this;
  }

  /** Adds arguments for {@code applyd serve}, such as "--log-level=warn". No shell reads them. */
  public SpawnOptions args(String... args) {
    this.args.addAll(List.of(args));
    return this;
  }

  List<String> arguments() {
    List<String> all = new ArrayList<>(List.of("serve", "--private"));
    if (kubeconfig != null) {
      all.add("--kubeconfig=" + kubeconfig);
    }
    if (context != null) {
      all.add("--context=" + context);
    }
    all.addAll(args);
    return List.copyOf(all);
  }
}
