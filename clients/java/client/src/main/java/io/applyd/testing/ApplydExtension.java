package io.applyd.testing;

import io.applyd.ApplydAsyncClient;
import io.applyd.ApplydClient;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Supplies parameters of type {@link FakeCluster}, {@link ApplydClient} and {@link ApplydAsyncClient}.
 *
 * <p>Each test gets a fake of its own, the same one as its {@code @BeforeEach} methods. A fake that a constructor or
 * a {@code @BeforeAll} method asks for serves the whole class instead.
 *
 * <p>While the class runs, a client with default settings reaches the fake or nothing: see {@link FakeCluster}.
 */
public final class ApplydExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
  private static final Map<Class<?>, Function<FakeCluster, Object>> PARAMETERS = Map.of(
      FakeCluster.class, fake -> fake,
      ApplydClient.class, FakeCluster::client,
      ApplydAsyncClient.class, fake -> fake.client().async());

  /** Shuts off the real cluster at once, since a test class's static fields are set before any callback. */
  public ApplydExtension() {
    DefaultCluster.shutOff();
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return PARAMETERS.containsKey(parameter.getParameter().getType());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    FakeCluster fake =
        store(context).getOrComputeIfAbsent(FakeCluster.class, key -> FakeCluster.start(), FakeCluster.class);
    return PARAMETERS.get(parameter.getParameter().getType()).apply(fake);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    stopOwnFake(context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    stopOwnFake(context);
  }

  /** A store looks up values in its parents too, but removes only its own. */
  private static void stopOwnFake(ExtensionContext context) {
    if (store(context).remove(FakeCluster.class) instanceof FakeCluster fake) {
      fake.close();
    }
  }

  private static ExtensionContext.Store store(ExtensionContext context) {
    return context.getStore(ExtensionContext.Namespace.create(ApplydExtension.class));
  }
}
