package com.example;

import io.applyd.ApplydClient;
import io.applyd.Fabric8Serializer;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import jakarta.enterprise.inject.Disposes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Optional;
import org.eclipse.microprofile.config.inject.ConfigProperty;

@Singleton
class ApplydProducer {
  @Produces
  @Singleton
  ApplydClient applyd(
      @ConfigProperty(name = "applyd.field-manager") String fieldManager,
      @ConfigProperty(name = "applyd.endpoint") Optional<String> endpoint,
      KubernetesSerialization serialization) {
    return ApplydClient.builder(fieldManager)
        .endpoint(endpoint.orElse(""))
        .serializer(new Fabric8Serializer(serialization))
        .build();
  }

  void close(@Disposes ApplydClient applyd) {
    applyd.close();
  }
}
