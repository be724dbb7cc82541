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
 * Supplies parameters of type {@link FakeApplyd}, {@link ApplydClient} and {@link ApplydAsyncClient}.
 *
 * <p>Each test gets a fake of its own, the same one as its {@code @BeforeEach} methods. A fake that a constructor or
 * a {@code @BeforeAll} method asks for serves the whole class instead.
 */
public final class ApplydExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
  private static final Map<Class<?>, Function<FakeApplyd, Object>> PARAMETERS = Map.of(
      FakeApplyd.class, fake -> fake,
      ApplydClient.class, FakeApplyd::client,
      ApplydAsyncClient.class, fake -> fake.client().async());

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return PARAMETERS.containsKey(parameter.getParameter().getType());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    FakeApplyd fake =
        store(context).getOrComputeIfAbsent(FakeApplyd.class, key -> FakeApplyd.start(), FakeApplyd.class);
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
    if (store(context).remove(FakeApplyd.class) instanceof FakeApplyd fake) {
      fake.close();
    }
  }

  private static ExtensionContext.Store store(ExtensionContext context) {
    return context.getStore(ExtensionContext.Namespace.create(ApplydExtension.class));
  }
}
