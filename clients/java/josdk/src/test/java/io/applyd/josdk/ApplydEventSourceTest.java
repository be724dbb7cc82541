package io.applyd.josdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.api.config.BaseConfigurationService;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.health.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Without an operator, so that the pause can be short. */
@ExtendWith(ApplydExtension.class)
class ApplydEventSourceTest {
  @Test
  void watchThatHasEndedIsOpenedAgainAndTriggersEverySet(FakeCluster fake) {
    ApplydClient applyd = fake.client();
    Config config = Config.fromKubeconfig(fake.kubeconfig().toFile());
    try (KubernetesClient user = new KubernetesClientBuilder().withConfig(config).build()) {
      EventSourceContext<ConfigMap> context = new EventSourceContext<>(
          null, new BaseConfigurationService().getConfigurationFor(new Idle()), user, ConfigMap.class);
      ApplydEventSource<ConfigMap> source = new ApplydEventSource<>(applyd, context, false, Duration.ofMillis(10));
      AtomicInteger triggers = new AtomicInteger();
      source.setEventHandler(event -> {
        if (triggers.incrementAndGet() == 1) {
          throw new IllegalStateException("this ends the watch for good");
        }
      });
      source.start();
      try {
        ConfigMap owner = user.resource(named("owner")).create();
        applyd.apply(List.of(named("child")), new ApplyOptions().owner(owner).prune(true));
        user.resource(named("child")).delete();

        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
          assertThat(triggers).hasValueGreaterThan(1);
          assertThat(source.getStatus()).isEqualTo(Status.HEALTHY);
        });
      } finally {
        source.stop();
      }
    }
  }

  private static ConfigMap named(String name) {
    return new ConfigMapBuilder().withNewMetadata().withNamespace("default").withName(name).endMetadata().build();
  }

  private static final class Idle implements Reconciler<ConfigMap> {
    @Override
    public UpdateControl<ConfigMap> reconcile(ConfigMap owner, Context<ConfigMap> context) {
      return UpdateControl.noUpdate();
    }
  }
}
