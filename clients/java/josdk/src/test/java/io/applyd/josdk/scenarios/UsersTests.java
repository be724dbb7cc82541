package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.applyd.ApplydClient;
import io.applyd.josdk.SetOptions;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.junit.LocallyRunOperatorExtension;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** What {@link DecoyTest} runs, in this order. */
final class UsersTests {
  private UsersTests() {}

  public static void main(String[] arguments) {
    for (Class<?> type : List.of(WithOurExtension.class, WithTheSdksExtension.class, MeantForTheRealCluster.class)) {
      SummaryGeneratingListener listener = new SummaryGeneratingListener();
      LauncherFactory.create().execute(
          LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(type)).build(), listener);

      TestExecutionSummary summary = listener.getSummary();
      if (summary.getTotalFailureCount() > 0 || summary.getTestsSucceededCount() == 0) {
        summary.printFailuresTo(new PrintWriter(System.out, true, StandardCharsets.UTF_8));
        System.exit(1);
      }
    }
    System.exit(0);
  }

  @ExtendWith(ApplydExtension.class)
  static final class WithOurExtension {
    private static final KubernetesClient TOO_EARLY = new KubernetesClientBuilder().build();

    @Test
    void clientThatWasMadeBeforeAnyFakeIsToldSo() {
      assertThatThrownBy(() -> TOO_EARLY.namespaces().list()).hasMessageContaining("no FakeCluster was open");
    }

    @Test
    void spawnWithoutAFakeFindsNoCluster() {
      try (ApplydClient spawned = ApplydClient.builder("operator").spawn().build()) {
        assertThatThrownBy(spawned::info).hasMessageContaining("no-FakeCluster-is-open");
      }
    }

    @Test
    void defaultClientsShareTheFake(FakeCluster fake) {
      try (KubernetesClient kubernetes = new KubernetesClientBuilder().build();
          ApplydClient sidecar = ApplydClient.create("operator");
          ApplydClient spawned = ApplydClient.builder("operator").spawn().build()) {
        sidecar.apply(List.of("{apiVersion: v1, kind: Secret, metadata: {name: by-sidecar}}"));
        spawned.apply(List.of("{apiVersion: v1, kind: Secret, metadata: {name: by-spawn}}"));
        assertThat(kubernetes.secrets().list().getItems()).hasSize(2);
      }
    }
  }

  /** As newer releases of the SDK's extension do, this deletes the CRD by a new default client, as the very last. */
  static final class LateCleanUp implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext test) {
      AutoCloseable cleanUp = () -> {
        try (KubernetesClient late = new KubernetesClientBuilder().build()) {
          assertThatThrownBy(late.load(Stage.class.getResourceAsStream(Stage.CRD))::delete)
              .hasMessageContaining("no FakeCluster was open");
        }
      };
      test.getParent().orElseThrow().getStore(ExtensionContext.Namespace.GLOBAL).put(LateCleanUp.class, cleanUp);
    }
  }

  @ExtendWith(LateCleanUp.class)
  static final class WithTheSdksExtension {
    static final FakeCluster FAKE = FakeCluster.start();

    @RegisterExtension
    final LocallyRunOperatorExtension operator = LocallyRunOperatorExtension.builder()
        .withReconciler(new PageReconciler(FAKE.client(), new SetOptions(), PageReconciler::textAndIngress))
        .build();

    @AfterAll
    static void stop() {
      FAKE.close();
    }

    @Test
    void reconciles() {
      Page page = new Page();
      page.setMetadata(new ObjectMetaBuilder().withName("home").build());
      page.setSpec(new Page.Spec("hello", null));
      operator.create(page);
      eventually(() -> assertThat(operator.get(ConfigMap.class, "home")).isNotNull());
    }
  }

  static final class MeantForTheRealCluster {
    @Test
    void reachesIt() {
      try (KubernetesClient kubernetes = new KubernetesClientBuilder().build()) {
        assertThat(kubernetes.configMaps().inNamespace("real").withName("meant").get()).isNull();
      }
    }
  }
}
