package io.applyd.spring;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.InfoOptions;
import io.applyd.v1.GetInfoResponse;
import java.time.Duration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Up while applyd answers, even if the API server does not: restarting the pod would not mend that. */
final class ApplydHealthIndicator implements HealthIndicator {
  private static final InfoOptions BRIEFLY = new InfoOptions().timeout(Duration.ofSeconds(5));

  private final ApplydClient applyd;

  ApplydHealthIndicator(ApplydClient applyd) {
    this.applyd = applyd;
  }

  @Override
  public Health health() {
    try {
      GetInfoResponse info = applyd.info(BRIEFLY);
      return Health.up()
          .withDetail("version", info.getVersion())
          .withDetail("kubernetesVersion", info.getKubernetesVersion())
          .build();
    } catch (ApplydException failure) {
      return Health.down(failure).build();
    }
  }
}
