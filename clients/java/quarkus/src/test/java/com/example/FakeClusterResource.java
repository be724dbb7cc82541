package com.example;

import io.applyd.testing.FakeCluster;
import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import java.util.Map;

/** Runs the application on a fake. */
public final class FakeClusterResource implements QuarkusTestResourceLifecycleManager {
  private FakeCluster fake;

  @Override
  public Map<String, String> start() {
    fake = FakeCluster.start();
    return Map.of("applyd.endpoint", fake.endpoint());
  }

  @Override
  public void stop() {
    fake.close();
  }
}
