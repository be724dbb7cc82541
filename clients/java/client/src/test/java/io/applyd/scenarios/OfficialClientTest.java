package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.as;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ErrorKind.ERROR_KIND_NOT_FOUND;
import static io.applyd.v1.ResultAction.RESULT_ACTION_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.Outcome;
import io.applyd.Serializer;
import io.applyd.v1.ObjectRef;
import io.kubernetes.client.custom.IntOrString;
import io.kubernetes.client.openapi.JSON;
import io.kubernetes.client.openapi.models.V1Container;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1DeploymentSpec;
import io.kubernetes.client.openapi.models.V1EmptyDirVolumeSource;
import io.kubernetes.client.openapi.models.V1ObjectMeta;
import io.kubernetes.client.openapi.models.V1PodSpec;
import io.kubernetes.client.openapi.models.V1PodTemplateSpec;
import io.kubernetes.client.openapi.models.V1Secret;
import io.kubernetes.client.openapi.models.V1Service;
import io.kubernetes.client.openapi.models.V1ServicePort;
import io.kubernetes.client.openapi.models.V1ServiceSpec;
import io.kubernetes.client.openapi.models.V1Volume;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OfficialClientTest {
  private final Scene scene = new Scene(Scene.Transport.UNIX);
  private final ApplydClient client = ApplydClient.builder("operator").endpoint(scene.endpoint)
      .serializer(Serializer.officialClient(JSON.getGson())).build();

  @AfterEach
  void close() {
    client.close();
    scene.close();
  }

  @Test
  void modelsGoAndComeBackUnderTheirWireNames() {
    V1Secret secret = new V1Secret().metadata(named("login")).putDataItem("key", new byte[] {0, -1});
    V1Service service = new V1Service().metadata(named("web")).spec(new V1ServiceSpec()
        .clusterIP("None").addPortsItem(new V1ServicePort().port(80).targetPort(new IntOrString("http"))));
    Outcome outcome = client.apply(List.of(secret, service), new ApplyOptions().returnObjects(true));
    assertThat(outcome.objectAs("Secret", "login", V1Secret.class).getData().get("key")).containsExactly(0, -1);
    V1Service live = outcome.objectAs("Service", "web", V1Service.class);
    assertThat(live.getSpec().getPorts().get(0).getTargetPort()).isEqualTo(new IntOrString("http"));
    assertThat(actions(client.apply(List.of(live)))).doesNotContain(RESULT_ACTION_FAILED).hasSize(1);
  }

  @Test
  void onlyWhatWasSetIsClaimed() {
    client.apply(List.of(Manifests.DEPLOYMENT), as("user").namespace(scene.namespace));
    V1PodSpec pod = new V1PodSpec()
        .addContainersItem(new V1Container().name("web"))
        .addVolumesItem(new V1Volume().name("scratch").emptyDir(new V1EmptyDirVolumeSource()));
    V1Deployment partial = new V1Deployment().metadata(named("web"))
        .spec(new V1DeploymentSpec().template(new V1PodTemplateSpec().spec(pod)));
    client.apply(List.of(partial));
    Object ours = client.extract(partial).objectAs(Map.class).get("spec");
    assertThat(ours).isEqualTo(Map.of("template", Map.of("spec", Map.of(
        "containers", List.of(Map.of("name", "web")),
        "volumes", List.of(Map.of("name", "scratch", "emptyDir", Map.of()))))));
  }

  @Test
  void everyStableKindGetsAnApiVersionThatTheServerKnows() throws Exception {
    Set<String> notApplicable = Set.of("V1APIGroup", "V1APIResource", "V1ComponentStatus", "V2APIGroupDiscovery",
        "V1MutatingAdmissionPolicy", "V1MutatingAdmissionPolicyBinding");
    List<String> models;
    Path library = Path.of(V1Secret.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (JarFile jar = new JarFile(library.toFile())) {
      models = jar.stream().map(entry -> entry.getName().replaceFirst(".*/models/", ""))
          .filter(name -> name.matches("\\w*V\\d[A-Z]\\w+List\\.class"))
          .map(name -> name.replace("List.class", "")).filter(name -> !notApplicable.contains(name))
          .map(name -> name.equals("V1ResourceClaim") ? "ResourceV1ResourceClaim" : name).toList();
    }
    assertThat(models).hasSizeGreaterThan(50);
    for (String model : models) {
      Object empty = Class.forName(V1Secret.class.getPackageName() + "." + model).getConstructor().newInstance();
      ObjectRef absent = client.reference(empty).toBuilder().setName("absent").build();
      assertThat(failure(() -> client.extract(absent)).kind()).as(model).isEqualTo(ERROR_KIND_NOT_FOUND);
    }
  }

  @Test
  void withoutTheHookTheErrorNamesIt() {
    assertThatIllegalArgumentException().isThrownBy(() -> scene.client.apply(List.of(new V1Secret())))
        .withMessageContaining("Serializer.officialClient");
  }

  private V1ObjectMeta named(String name) {
    return new V1ObjectMeta().namespace(scene.namespace).name(name);
  }
}
