package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.Item;
import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An operator on the SDK's dependent resources is replaced, on the real API server. Its successor has no Ingress. */
class TakeOverTest {
  private final Stage stage = Stage.real();

  @BeforeEach
  void runTheFormerOperator() {
    stage.start(new Dependents());
    stage.order("hello", "home.example.com");
    eventually(() -> assertThat(stage.get(Page.class).getStatus()).isNotNull());
    stage.stopOperators();
  }

  @AfterEach
  void close() {
    stage.close();
  }

  @Test
  void successorKeepsWhatItDesiresAndPrunesTheRest() {
    List<String> uids = kept().map(ObjectMeta::getUid).toList();
    PodTemplateSpec pods = stage.get(Deployment.class).getSpec().getTemplate();
    Map<String, String> password = stage.get(Secret.class).getData();
    ConfigMap users = stage.user.resource(new ConfigMapBuilder()
        .withNewMetadata().withNamespace(stage.namespace).withName("users-own").endMetadata().build()).create();

    stage.start(takingOver(), TakeOverTest::successor);
    Page page = stage.awaitReason("Progressing");

    assertThat(kept().map(ObjectMeta::getUid)).isEqualTo(uids);
    assertThat(stage.get(Deployment.class).getSpec().getTemplate()).isEqualTo(pods);
    assertThat(stage.get(Secret.class).getData()).containsKey("password").isEqualTo(password);
    assertThat(stage.get(Ingress.class)).isNull();
    assertThat(stage.user.resource(users).get()).isEqualTo(users);
    assertThat(kept()).allSatisfy(child ->
        assertThat(child.getOwnerReferences()).extracting(OwnerReference::getController).containsExactly(true));
    assertThat(stage.get(ConfigMap.class).getData()).containsOnlyKeys("text");
    assertThat(page.getSpec()).isEqualTo(new Page.Spec("hello", "home.example.com"));
    assertThat(page.getStatus().conditions()).extracting(Condition::getType).containsExactly("Ready");
  }

  @Test
  void successorUnderAnotherManagerNamesTheFormerOnes() {
    List<String> uids = kept().map(ObjectMeta::getUid).toList();

    SetOptions options = takingOver().takeOver(Dependents.NAME, "fabric8-kubernetes-client");
    stage.start(new PageReconciler(stage.applyd("successor"), options, TakeOverTest::successor));
    Page page = stage.awaitReason("Progressing");

    assertThat(kept().map(ObjectMeta::getUid)).isEqualTo(uids);
    assertThat(stage.get(Ingress.class)).isNull();
    assertThat(page.getStatus().conditions()).extracting(Condition::getType).containsOnly("Deployed", "Ready");
    assertThat(page.getStatus().note()).isEqualTo("by the SDK");

    stage.stopOperators();
    SetOptions migrating = new SetOptions().migrateFrom(Dependents.NAME);
    stage.start(new PageReconciler(stage.applyd("successor"), migrating, TakeOverTest::successor));
    eventually(() -> assertThat(stage.get(Page.class).getStatus().conditions())
        .extracting(Condition::getType).containsExactly("Ready"));
  }

  @Test
  void dryRunShowsTheEffectAndWritesNothing() {
    List<HasMetadata> before = everything();
    try (CapturedLog log = new CapturedLog()) {
      stage.start(takingOver().dryRun(true), TakeOverTest::successor);
      eventually(() -> assertThat(log.text())
          .contains("Ingress home would be DELETED", "ConfigMap home would be CONFIGURED", ".data.legacy"));
      stage.stopOperators();
    }

    assertThat(everything()).usingRecursiveFieldByFieldElementComparator().isEqualTo(before);
    assertThat(stage.events()).noneMatch(event -> event.getInvolvedObject().getKind().equals("Page"));
  }

  private static SetOptions takingOver() {
    return new SetOptions().takeOver().takeOverKinds("Ingress.networking.k8s.io");
  }

  private static Desired successor(Page page, Context<Page> context) {
    return Desired.of(page.configMap(), Item.of(page.secret()).keepLive(".data.password"), page.deployment());
  }

  private Stream<ObjectMeta> kept() {
    return Stream.of(stage.get(ConfigMap.class), stage.get(Secret.class), stage.get(Deployment.class))
        .map(HasMetadata::getMetadata);
  }

  private List<HasMetadata> everything() {
    return List.of(
        stage.get(Page.class), stage.get(ConfigMap.class), stage.get(Secret.class), stage.get(Ingress.class));
  }
}
