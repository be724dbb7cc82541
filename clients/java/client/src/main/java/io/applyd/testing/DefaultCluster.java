package io.applyd.testing;

import io.applyd.internal.TestDefaults;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Where this JVM's clients with default settings go. It sets system properties, which win over the environment. */
final class DefaultCluster {
  private static final Deque<FakeProcess> OPEN = new ArrayDeque<>();
  /** The user's own values, with null for a property that was not set. */
  private static final Map<String, String> REPLACED = new HashMap<>();
  private static DeadEnd deadEnd;

  private DefaultCluster() {}

  static synchronized void add(FakeProcess fake) {
    OPEN.push(fake);
    shutOff();
  }

  /** The real cluster stays shut off: the Java Operator SDK deletes its CRDs by a default client, after all tests. */
  static synchronized void remove(FakeProcess fake) {
    if (OPEN.remove(fake)) {
      shutOff();
    }
  }

  /** Leads clients to the latest open fake, or else to a dead end. */
  static synchronized void shutOff() {
    FakeProcess fake = OPEN.peek();
    if (fake != null) {
      leadTo(fake.server(), fake.kubeconfig(), fake.endpoint());
      return;
    }

    if (deadEnd == null) {
      deadEnd = DeadEnd.start();
    }
    leadTo(deadEnd.server(), deadEnd.kubeconfig(), deadEnd.endpoint());
  }

  /** Gives the user's settings back, unless a fake is open. */
  static synchronized void release() {
    if (!OPEN.isEmpty()) {
      return;
    }

    REPLACED.forEach((name, value) -> {
      if (value == null) {
        System.clearProperty(name);
      } else {
        System.setProperty(name, value);
      }
    });
    REPLACED.clear();
  }

  private static void leadTo(String server, Path kubeconfig, String endpoint) {
    // fabric8 prefers KUBERNETES_MASTER to any kubeconfig, and has switches by which it reads none.
    replace("kubernetes.master", server);
    replace("kubeconfig", kubeconfig.toString());
    replace("kubernetes.auth.tryKubeConfig", "true");
    replace("kubernetes.auth.tryServiceAccount", "false");
    replace("kubernetes.disable.autoConfig", "false");

    replace(TestDefaults.ENDPOINT, endpoint);
    replace(TestDefaults.KUBECONFIG, kubeconfig.toString());
  }

  private static void replace(String name, String value) {
    String before = System.setProperty(name, value);
    if (!REPLACED.containsKey(name)) {
      REPLACED.put(name, before);
    }
  }
}
