import io.applyd.ApplydClient;
import io.applyd.Outcome;
import io.grpc.Channel;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Applies an object with nothing but the jar and its required dependencies. */
public final class Consumer {
  private Consumer() {}

  /** Fails unless the objects are created. */
  public static void main(String[] arguments) {
    if (Consumer.class.getResource("/io/fabric8/kubernetes/api/model/Pod.class") != null) {
      throw new AssertionError("the client brought fabric8 along");
    }
    try (ApplydClient bySocket = ApplydClient.create("consumer");
        ApplydClient byTcp = ApplydClient.builder("consumer").endpoint(System.getenv("TEST_TCP_ENDPOINT")).build()) {
      create(bySocket);
      create(byTcp);
    }
    String grpc = Channel.class.getPackage().getImplementationVersion();
    System.out.println("The installed jar applied over a socket and over TCP, on gRPC " + grpc);
  }

  private static void create(ApplydClient applyd) {
    Map<String, String> metadata = Map.of("name", "jar-" + UUID.randomUUID());
    Outcome outcome = applyd.apply(List.of(Map.of("apiVersion", "v1", "kind", "ConfigMap", "metadata", metadata)));
    if (outcome.summary().orElseThrow().getCreated() != 1) {
      throw new AssertionError(outcome);
    }
  }
}
