package com.example.database;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** The objects that one Database needs. applyd adds their namespace and owner. */
record Children(String name, Database.Spec spec) {
  static final String LABEL = "example.com/database";
  private static final int PORT = 5432;

  ConfigMap configMap() {
    return new ConfigMapBuilder().withMetadata(metadata())
        .addToData("POSTGRES_DB", name)
        .addToData("PGDATA", "/data/postgres")
        .build();
  }

  /** With a new password every time. Only the first one is ever stored. */
  Secret secret() {
    return new SecretBuilder().withMetadata(metadata())
        .addToStringData("password", UUID.randomUUID().toString())
        .build();
  }

  PersistentVolumeClaim claim() {
    return new PersistentVolumeClaimBuilder().withMetadata(metadata())
        .withNewSpec()
        .withAccessModes("ReadWriteOnce")
        .withNewResources().addToRequests("storage", new Quantity(spec.size())).endResources()
        .endSpec()
        .build();
  }

  Service service() {
    return new ServiceBuilder().withMetadata(metadata())
        .withNewSpec().withSelector(labels()).addNewPort().withPort(PORT).endPort().endSpec()
        .build();
  }

  StatefulSet statefulSet() {
    return new StatefulSetBuilder().withMetadata(metadata())
        .withNewSpec()
        .withReplicas(spec.replicas())
        .withServiceName(name)
        .withNewSelector().withMatchLabels(labels()).endSelector()
        .withNewTemplate().withNewMetadata().withLabels(labels()).endMetadata().withSpec(pod()).endTemplate()
        .endSpec()
        .build();
  }

  Optional<Ingress> ingress() {
    return Optional.ofNullable(spec.host()).map(host -> new IngressBuilder().withMetadata(metadata())
        .withNewSpec().addNewRule().withHost(host)
        .withNewHttp().addNewPath().withPath("/").withPathType("Prefix")
        .withNewBackend().withNewService().withName(name).withNewPort().withNumber(PORT).endPort().endService()
        .endBackend().endPath().endHttp().endRule().endSpec()
        .build());
  }

  private PodSpec pod() {
    return new PodSpecBuilder()
        .addNewContainer().withName("postgres").withImage("postgres:" + spec.version())
        .addNewEnvFrom().withNewConfigMapRef().withName(name).endConfigMapRef().endEnvFrom()
        .addNewEnv().withName("POSTGRES_PASSWORD")
        .withNewValueFrom().withNewSecretKeyRef().withName(name).withKey("password").endSecretKeyRef().endValueFrom()
        .endEnv()
        .addNewEnv().withName("POD_NAME")
        .withNewValueFrom().withNewFieldRef().withFieldPath("metadata.name").endFieldRef().endValueFrom()
        .endEnv()
        .addNewVolumeMount().withName("data").withMountPath("/data").withSubPathExpr("$(POD_NAME)").endVolumeMount()
        .endContainer()
        .addNewVolume().withName("data").withNewPersistentVolumeClaim().withClaimName(name).endPersistentVolumeClaim()
        .endVolume()
        .build();
  }

  private ObjectMeta metadata() {
    return new ObjectMetaBuilder().withName(name).withLabels(labels()).build();
  }

  private Map<String, String> labels() {
    return Map.of(LABEL, name);
  }
}
