package io.applyd.josdk.scenarios;

import static org.assertj.core.api.Assertions.assertThat;

import io.applyd.ApplyOptions;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What takes the fake's injected failures, or its record of requests, to see. */
@ExtendWith(ApplydExtension.class)
class RetryTest {
  private Stage stage;

  @BeforeEach
  void open(FakeCluster fake) {
    stage = Stage.on(fake);
  }

  @AfterEach
  void close() {
    stage.close();
  }

  @Test
  void retryableFailureIsRetriedWithNoTrigger(FakeCluster fake) {
    stage.start(new SetOptions(), PageReconciler::textAndIngress);
    fake.failRequests(serverError("Ingress"));
    stage.order("hello", "home.example.com");
    stage.awaitReason("Ready");

    assertThat(stage.events()).extracting(Event::getReason).contains("Failed");
  }

  @Test
  void failedStatusWriteIsRetried(FakeCluster fake) {
    stage.order("hello", null);
    fake.failRequests(serverError("Page"));
    AtomicInteger reconciles = new AtomicInteger();
    stage.start(new SetOptions(), (page, context) -> {
      reconciles.incrementAndGet();
      return Desired.of(page.configMap());
    });

    stage.awaitReason("Ready");
    assertThat(reconciles).hasValueGreaterThan(1);
  }

  @Test
  void repairChangesOnlyWhatWasLost(FakeCluster fake) {
    stage.start(new SetOptions(), PageReconciler::textAndIngress);
    stage.order("hello", "home.example.com");
    stage.awaitReason("Ready");
    stage.resource(ConfigMap.class).delete();
    stage.awaitText("hello");
    stage.stopOperators();

    assertThat(fake.takeWrites())
        .filteredOn(write -> write.getChanged() && write.getFieldManager().equals("page-operator"))
        .extracting(write -> write.getObject().getKind() + " " + write.getObject().getName())
        .containsOnlyOnce("Ingress home", "Page home");
  }

  @Test
  void dryRunDoesNotPassForTheWatchOfAnOperator() {
    Page page = stage.order("hello", null);
    stage.start(new SetOptions().dryRun(true), PageReconciler::textAndIngress);

    ApplyOptions options = new ApplyOptions().owner(page).prune(true);
    assertThat(stage.applyd("page-operator").apply(List.of(page.configMap()), options).watched()).isFalse();
  }

  @Test
  void changeOfWhatWasReadIsReconciled() {
    Page page = stage.order("hello", null);
    ConfigMap source = page.configMap().edit().editMetadata().withName("source").endMetadata().build();
    stage.user.resource(source).create();
    stage.start(new SetOptions(), (owner, context) -> {
      ConfigMap read = stage.user.resource(source).get();
      return Desired.of(owner.configMap().edit().withData(read.getData()).build()).reads(read);
    });
    stage.awaitReason("Ready");

    stage.user.resource(source).edit(live -> live.edit().addToData("text", "changed").build());
    stage.awaitText("changed");
  }

  private static FailRequestsRequest serverError(String kind) {
    FailRequestsRequest.Builder failure =
        FailRequestsRequest.newBuilder().setCount(1).setHttpStatus(500).setVerb("patch").setKind(kind);
    failure.getRetryAfterBuilder().setSeconds(1);
    return failure.build();
  }
}
