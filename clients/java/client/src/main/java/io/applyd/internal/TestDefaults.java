package io.applyd.internal;

/** The system properties by which test support keeps clients with default settings off a real cluster. */
public final class TestDefaults {
  /** In place of APPLYD_ENDPOINT. Spring and Quarkus map that variable to this name, and prefer the property too. */
  public static final String ENDPOINT = "applyd.endpoint";
  /** In place of KUBECONFIG, for a spawned applyd. */
  public static final String KUBECONFIG = "applyd.testing.kubeconfig";

  private TestDefaults() {}

  /** Gives an applyd that is about to start the test's cluster, if there is one. Its own flags still win. */
  public static ProcessBuilder confine(ProcessBuilder applyd) {
    String kubeconfig = System.getProperty(KUBECONFIG);
    if (kubeconfig != null) {
      applyd.environment().put("KUBECONFIG", kubeconfig);
      applyd.environment().remove("APPLYD_KUBECONFIG");
      applyd.environment().remove("APPLYD_CONTEXT");
    }
    return applyd;
  }
}
