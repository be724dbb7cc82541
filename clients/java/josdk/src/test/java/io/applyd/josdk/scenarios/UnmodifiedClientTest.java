package io.applyd.josdk.scenarios;

import static io.applyd.josdk.scenarios.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.applyd.ApplydClient;
import io.applyd.josdk.SetOptions;
import io.applyd.testing.ApplydExtension;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfigurationBuilder;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** fabric8 and the SDK with their default settings, on the fake. */
@ExtendWith(ApplydExtension.class)
class UnmodifiedClientTest {
  private KubernetesClient kubernetes;

  @BeforeEach
  void connect(FakeCluster fake) {
    kubernetes = new KubernetesClientBuilder().build();
    kubernetes.load(Stage.class.getResourceAsStream(Stage.CRD)).create();
  }

  @AfterEach
  void close() {
    kubernetes.close();
  }

  @Test
  void connectsByTlsAndChecksTheCertificate() {
    assertThat(kubernetes.getMasterUrl()).hasProtocol("https").hasHost("127.0.0.1");
    assertThat(kubernetes.getConfiguration().isTrustCerts()).isFalse();
    assertThat(kubernetes.getKubernetesVersion().getMajor()).isEqualTo("1");
  }

  @Test
  void createsReadsUpdatesAndDeletes() {
    Deployment created = kubernetes.resource(page("hello").deployment()).create();
    Resource<Deployment> web = kubernetes.apps().deployments().withName("home");
    web.edit(live -> live.edit().editMetadata().addToLabels("tier", "web").endMetadata().build());
    assertThat(kubernetes.apps().deployments().withLabel("tier", "web").list().getItems()).hasSize(1);
    assertThatExceptionOfType(KubernetesClientException.class).isThrownBy(() -> kubernetes.resource(created).update())
        .extracting(KubernetesClientException::getCode).isEqualTo(409);

    Deployment scaled = web.get().edit().editSpec().withReplicas(3).endSpec().build();
    assertThat(kubernetes.resource(scaled).update().getMetadata().getGeneration()).isEqualTo(2);
    web.delete();
    assertThat(web.get()).isNull();
  }

  @Test
  void appliesOnTheServerAndWritesStatus() {
    kubernetes.resource(page("ours")).fieldManager("one").serverSideApply();
    assertThatExceptionOfType(KubernetesClientException.class)
        .isThrownBy(() -> kubernetes.resource(page("theirs")).fieldManager("other").serverSideApply())
        .extracting(KubernetesClientException::getCode).isEqualTo(409);
    Page page = kubernetes.resource(page("theirs")).fieldManager("other").forceConflicts().serverSideApply();
    assertThat(page.getSpec().text()).isEqualTo("theirs");

    page.setStatus(new Page.Status("updated", null));
    page = kubernetes.resource(page).updateStatus();
    page.setStatus(new Page.Status("patched", null));
    page = kubernetes.resource(page).patchStatus();
    assertThat(page.getStatus().note()).isEqualTo("patched");
    assertThat(page.getMetadata().getGeneration()).isEqualTo(2);
  }

  @Test
  void informerHearsOfEachChange() {
    List<String> heard = new CopyOnWriteArrayList<>();
    kubernetes.resource(page("first")).serverSideApply();
    kubernetes.resources(Page.class).inform(new ResourceEventHandler<Page>() {
      @Override
      public void onAdd(Page page) {
        heard.add("added " + page.getSpec().text());
      }

      @Override
      public void onUpdate(Page before, Page page) {
        heard.add("updated " + page.getSpec().text());
      }

      @Override
      public void onDelete(Page page, boolean missed) {
        heard.add("deleted " + page.getSpec().text());
      }
    });

    kubernetes.resource(page("second")).serverSideApply();
    kubernetes.resource(page("second")).delete();
    eventually(() -> assertThat(heard).containsExactly("added first", "updated second", "deleted second"));
  }

  @Test
  void operatorWinsTheLeaderElectionAndReconciles(ApplydClient applyd) {
    Operator operator = new Operator(settings -> settings.withLeaderElectionConfiguration(
        LeaderElectionConfigurationBuilder.aLeaderElectionConfiguration("pages")
            .withLeaseNamespace("default").withIdentity("first").build()));
    operator.register(new PageReconciler(applyd, new SetOptions(), PageReconciler::textAndIngress));
    operator.start();
    try {
      kubernetes.resource(page("hello")).create();
      eventually(() -> assertThat(kubernetes.configMaps().withName("home").get()).isNotNull());
      assertThat(kubernetes.leases().withName("pages").get().getSpec().getHolderIdentity()).isEqualTo("first");
    } finally {
      operator.stop();
    }
  }

  private static Page page(String text) {
    Page page = new Page();
    page.setMetadata(new ObjectMetaBuilder().withNamespace("default").withName("home").build());
    page.setSpec(new Page.Spec(text, null));
    return page;
  }
}
