package com.example.site;

import io.applyd.Item;
import io.applyd.josdk.Desired;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarBuilder;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import java.util.Map;
import java.util.UUID;

/** The objects that one Site needs. applyd adds their namespace and owner. */
final class Manifests {
  private static final long POSTGRES_USER = 999;

  private final String name;
  private final String namespace;
  private final String database;
  private final Site.Spec spec;

  Manifests(Site site) {
    name = site.getMetadata().getName();
    namespace = site.getMetadata().getNamespace();
    database = name + "-db";
    spec = site.getSpec();
  }

  Desired desired() {
    return Desired.of(
        settings(),
        Item.of(password()).keepLive(".data.password").retain(true),
        databaseService(),
        Item.of(database()).growClaims(true),
        Item.of(migration()).after("StatefulSet/" + database).runOnce(true),
        Item.of(web()).after("Job/" + name + "-migrate").restartOn("ConfigMap/" + name),
        webService(),
        spec.host() == null ? null : ingress())
        .status(Map.of("url", url()));
  }

  private String url() {
    return "http://" + (spec.host() == null ? name + "." + namespace + ".svc" : spec.host());
  }

  private ConfigMap settings() {
    return new ConfigMapBuilder().withNewMetadata().withName(name).endMetadata().addToData(spec.settings()).build();
  }

  /** With a new password every time. Only the first one is ever stored. */
  private Secret password() {
    return new SecretBuilder().withNewMetadata().withName(database).endMetadata()
        .addToStringData("password", UUID.randomUUID().toString())
        .build();
  }

  private Service databaseService() {
    return new ServiceBuilder().withNewMetadata().withName(database).endMetadata()
        .withNewSpec().withClusterIP("None").withSelector(labels("db"))
        .addNewPort().withName("postgres").withPort(5432).endPort()
        .endSpec()
        .build();
  }

  private StatefulSet database() {
    ContainerBuilder postgres = new ContainerBuilder().withName("postgres").withImage("postgres:17")
        .withEnv(variable("PGDATA", "/data/postgres"), passwordAs("POSTGRES_PASSWORD"))
        .withNewReadinessProbe().withNewExec().withCommand("pg_isready", "--host=127.0.0.1").endExec()
        .endReadinessProbe()
        .addNewVolumeMount().withName("data").withMountPath("/data").endVolumeMount();
    PodTemplateSpec pod = pod("db", postgres)
        .editSpec().editSecurityContext().withRunAsUser(POSTGRES_USER).withFsGroup(POSTGRES_USER).endSecurityContext()
        .endSpec()
        .build();

    return new StatefulSetBuilder().withNewMetadata().withName(database).endMetadata()
        .withNewSpec().withReplicas(1).withServiceName(database).withTemplate(pod)
        .withNewSelector().withMatchLabels(labels("db")).endSelector()
        .addNewVolumeClaimTemplate().withNewMetadata().withName("data").endMetadata()
        .withNewSpec().withAccessModes("ReadWriteOnce")
        .withNewResources().addToRequests("storage", new Quantity(spec.storage(), "")).endResources()
        .endSpec().endVolumeClaimTemplate()
        .endSpec()
        .build();
  }

  private Job migration() {
    PodTemplateSpec pod =
        pod("migrate", application("migrate").withArgs("migrate")).editSpec().withRestartPolicy("Never").endSpec()
            .build();

    return new JobBuilder().withNewMetadata().withName(name + "-migrate").endMetadata()
        .withNewSpec().withTemplate(pod).endSpec()
        .build();
  }

  private Deployment web() {
    ContainerBuilder web = application("web")
        .addNewEnvFrom().withNewConfigMapRef().withName(name).endConfigMapRef().endEnvFrom()
        .addNewPort().withName("http").withContainerPort(8080).endPort()
        .withNewReadinessProbe().withNewHttpGet().withPath("/").withPort(new IntOrString("http")).endHttpGet()
        .endReadinessProbe();

    return new DeploymentBuilder().withNewMetadata().withName(name).endMetadata()
        .withNewSpec().withReplicas(spec.replicas()).withTemplate(pod("web", web).build())
        .withNewSelector().withMatchLabels(labels("web")).endSelector()
        .endSpec()
        .build();
  }

  private Service webService() {
    return new ServiceBuilder().withNewMetadata().withName(name).endMetadata()
        .withNewSpec().withSelector(labels("web"))
        .addNewPort().withName("http").withPort(80).withTargetPort(new IntOrString("http")).endPort()
        .endSpec()
        .build();
  }

  private Ingress ingress() {
    return new IngressBuilder().withNewMetadata().withName(name).endMetadata()
        .withNewSpec().addNewRule().withHost(spec.host())
        .withNewHttp().addNewPath().withPath("/").withPathType("Prefix")
        .withNewBackend().withNewService().withName(name).withNewPort().withName("http").endPort().endService()
        .endBackend().endPath().endHttp().endRule().endSpec()
        .build();
  }

  private ContainerBuilder application(String container) {
    return new ContainerBuilder().withName(container).withImage(spec.image() + ":" + spec.version())
        .withEnv(variable("PGHOST", database), variable("PGUSER", "postgres"), passwordAs("PGPASSWORD"));
  }

  private PodTemplateSpecBuilder pod(String component, ContainerBuilder container) {
    return new PodTemplateSpecBuilder().withNewMetadata().withLabels(labels(component)).endMetadata()
        .withNewSpec().withContainers(container.build())
        .withNewSecurityContext().withRunAsNonRoot(true).endSecurityContext()
        .endSpec();
  }

  private EnvVar passwordAs(String variable) {
    return new EnvVarBuilder().withName(variable)
        .withNewValueFrom().withNewSecretKeyRef().withName(database).withKey("password").endSecretKeyRef()
        .endValueFrom()
        .build();
  }

  private static EnvVar variable(String variable, String value) {
    return new EnvVarBuilder().withName(variable).withValue(value).build();
  }

  private Map<String, String> labels(String component) {
    return Map.of("app.kubernetes.io/instance", name, "app.kubernetes.io/component", component);
  }
}
