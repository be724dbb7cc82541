package io.applyd.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import io.applyd.ApplydClient;
import io.applyd.ExtractOptions;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** An application under Spring Boot's BOM, which decides the versions of gRPC and protobuf. */
@ExtendWith(ApplydExtension.class)
class SpringBootTest {
  private static final ConfigMap SETTINGS =
      new ConfigMapBuilder().withNewMetadata().withName("settings").endMetadata().addToData("key", "a").build();

  private final ApplicationContextRunner unnamed = new ApplicationContextRunner().withUserConfiguration(App.class);
  private final ApplicationContextRunner application = unnamed.withPropertyValues("applyd.field-manager=shop");

  @Test
  void beanAppliesUnderTheConfiguredManager(FakeCluster fake) {
    application.withPropertyValues("applyd.endpoint=" + fake.endpoint())
        .run(context -> context.getBean(ApplydClient.class).apply(List.of(SETTINGS)));

    ConfigMap shops = fake.client().extract(SETTINGS, new ExtractOptions().fieldManager("shop"))
        .objectAs(ConfigMap.class);
    assertThat(shops.getData()).isEqualTo(SETTINGS.getData());
  }

  @Test
  void spawnOutlivesTheEndpoint(FakeCluster fake) {
    FakeCluster sidecar = FakeCluster.start();
    sidecar.close();

    application.withPropertyValues("applyd.spawn=true", "applyd.endpoint=" + sidecar.endpoint())
        .run(context -> context.getBean(ApplydClient.class).apply(List.of(SETTINGS)));
    assertThat(fake.client().extract(SETTINGS).owners()).isNotEmpty();
  }

  @Test
  void healthFollowsTheSidecar(FakeCluster fake) {
    application.run(context -> {
      HealthIndicator health = context.getBean("applydHealthIndicator", HealthIndicator.class);
      assertThat(health.health().getStatus()).isEqualTo(Status.UP);
      assertThat(health.health().getDetails()).containsEntry("version", fake.client().info().getVersion());

      fake.close();
      assertThat(health.health().getStatus()).isEqualTo(Status.DOWN);
    });
  }

  @Test
  void modelsAreWrittenAsByTheApplicationsOwnClient(FakeCluster fake) {
    ObjectMapper snakes = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    KubernetesClientBuilder kubernetes =
        new KubernetesClientBuilder().withKubernetesSerialization(new KubernetesSerialization(snakes, false));
    Map<String, Object> manifest = Map.of(
        "apiVersion", "v1", "kind", "ConfigMap", "metadata", Map.of("name", "settings"), "data", new Settings("9"));

    application.withBean(KubernetesClient.class, kubernetes::build).run(context -> {
      ApplydClient applyd = context.getBean(ApplydClient.class);
      applyd.apply(List.of(manifest));
      assertThat(applyd.extract(manifest).objectAs(String.class)).contains("max_size");
    });
  }

  @Test
  void fieldManagerIsRequired() {
    unnamed.run(context -> assertThat(context).getFailure().hasMessageContaining("applyd.field-manager"));
  }

  @Test
  void applicationsOwnClientWins(ApplydClient own) {
    unnamed.withBean(ApplydClient.class, () -> own)
        .run(context -> assertThat(context).getBean(ApplydClient.class).isSameAs(own));
  }

  @Test
  void healthAndFabric8AreOptional() {
    application.withClassLoader(new FilteredClassLoader(HealthIndicator.class, KubernetesClient.class))
        .run(context -> assertThat(context).hasSingleBean(ApplydClient.class)
            .doesNotHaveBean("applydHealthIndicator").doesNotHaveBean("applydSerializer"));
    application.withPropertyValues("management.health.applyd.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean("applydHealthIndicator"));
  }

  @EnableAutoConfiguration
  static final class App {}

  record Settings(String maxSize) {}
}
