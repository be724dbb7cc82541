package com.example.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.applyd.ApplydException;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ApplydExtension.class)
class DatabaseReconcilerTest {
  private static final Database.Spec PRIVATE = new Database.Spec("1Gi", "17", 1, null);

  private Cluster cluster;
  private DatabaseReconciler reconciler;

  @BeforeEach
  void start(FakeCluster fake) throws IOException {
    cluster = new Cluster(fake.endpoint(), fake.kubeconfig());
    reconciler = new DatabaseReconciler(fake.client());
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void databaseIsReadyOnceItsClaimAndPodsAre(FakeCluster fake) {
    Database database = cluster.order(PRIVATE);
    assertThat(reconciler.reconcile(database, null).getScheduleDelay()).isPresent();
    assertThat(cluster.readyCondition().getReason()).isEqualTo("Progressing");

    fake.bindClaim(cluster.get(PersistentVolumeClaim.class));
    fake.markReady(cluster.get(StatefulSet.class));
    assertThat(reconciler.reconcile(database, null).getScheduleDelay()).isEmpty();
    assertThat(cluster.readyCondition().getStatus()).isEqualTo("True");
  }

  @Test
  void passwordIsGeneratedOnce() {
    Database database = cluster.order(PRIVATE);
    reconciler.reconcile(database, null);
    String first = cluster.get(Secret.class).getData().get("password");
    reconciler.reconcile(database, null);
    assertThat(cluster.get(Secret.class).getData().get("password")).isNotEmpty().isEqualTo(first);
  }

  @Test
  void ingressComesAndGoesWithTheHost() {
    reconciler.reconcile(cluster.order(new Database.Spec("1Gi", "17", 1, "orders.example.com")), null);
    assertThat(cluster.get(Ingress.class).getSpec().getRules().get(0).getHost()).isEqualTo("orders.example.com");
    reconciler.reconcile(cluster.order(PRIVATE), null);
    assertThat(cluster.get(Ingress.class)).isNull();
  }

  @Test
  void claimAloneOutlivesItsDatabase() {
    Database database = cluster.order(PRIVATE);
    reconciler.reconcile(database, null);
    assertThat(cluster.get(StatefulSet.class).hasOwnerReferenceFor(database)).isTrue();
    assertThat(cluster.get(PersistentVolumeClaim.class).getMetadata().getOwnerReferences()).isEmpty();
  }

  @Test
  void failureShowsInTheCondition(FakeCluster fake) {
    Database database = cluster.order(PRIVATE);
    fake.failRequests(FailRequestsRequest.newBuilder().setCount(9).setHttpStatus(403).setKind("Secret").build());
    assertThatExceptionOfType(ApplydException.class).isThrownBy(() -> reconciler.reconcile(database, null));
    assertThat(cluster.readyCondition().getReason()).isEqualTo("Forbidden");
  }
}
