import io.applyd.ApplydClient;
import io.applyd.Outcome;
import java.util.List;
import java.util.Map;

/** Applies an object with nothing but the jar and its required dependencies. */
public final class Consumer {
  private Consumer() {}

  /** Fails unless the object is created. */
  public static void main(String[] arguments) {
    if (Consumer.class.getResource("/io/fabric8/kubernetes/api/model/Pod.class") != null) {
      throw new AssertionError("the client brought fabric8 along");
    }
    try (ApplydClient applyd = ApplydClient.create("consumer")) {
      Outcome outcome =
          applyd.apply(List.of(Map.of("apiVersion", "v1", "kind", "ConfigMap", "metadata", Map.of("name", "jar"))));
      if (outcome.summary().orElseThrow().getCreated() != 1) {
        throw new AssertionError(outcome);
      }
      System.out.println("The installed jar applied an object: " + outcome);
    }
  }
}
