package io.applyd.spring;

import io.applyd.ApplydClient;
import io.applyd.Fabric8Serializer;
import io.applyd.Serializer;
import io.fabric8.kubernetes.client.KubernetesClient;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.Assert;

/** Supplies each bean unless the application has its own. Nothing connects at start-up. */
@AutoConfiguration
@EnableConfigurationProperties(ApplydProperties.class)
public final class ApplydAutoConfiguration {
  @Bean
  @ConditionalOnMissingBean
  ApplydClient applydClient(ApplydProperties properties, ObjectProvider<Serializer> serializer) {
    Assert.hasText(properties.fieldManager(), "set applyd.field-manager to the name under which fields are owned");
    ApplydClient.Builder builder = ApplydClient.builder(properties.fieldManager()).timeout(properties.timeout());
    serializer.ifAvailable(builder::serializer);

    return (properties.spawn() ? builder.spawn() : builder.endpoint(properties.endpoint())).build();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(KubernetesClient.class)
  static class WithFabric8 {
    /** Models are written as the application's own client writes them. */
    @Bean
    @ConditionalOnMissingBean
    Serializer applydSerializer(ObjectProvider<KubernetesClient> kubernetes) {
      KubernetesClient client = kubernetes.getIfUnique();
      return client == null ? new Fabric8Serializer() : new Fabric8Serializer(client.getKubernetesSerialization());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static class WithHealth {
    @Bean
    @ConditionalOnEnabledHealthIndicator("applyd")
    @ConditionalOnMissingBean(name = "applydHealthIndicator")
    HealthIndicator applydHealthIndicator(ApplydClient applyd) {
      return new ApplydHealthIndicator(applyd);
    }
  }
}
