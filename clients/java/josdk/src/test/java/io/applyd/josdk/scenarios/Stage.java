package io.applyd.josdk.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.josdk.Desired;
import io.applyd.josdk.SetOptions;
import io.applyd.testing.FakeCluster;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.RegisteredController;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** A new namespace, in which a user orders the Page "home" and operators run. */
final class Stage implements AutoCloseable {
  static final String CRD = "/META-INF/fabric8/pages.example.com-v1.yml";

  final KubernetesClient user;
  final String namespace;
  private final String endpoint;
  private final Path kubeconfig;
  private final List<Runnable> running = new ArrayList<>();

  private Stage(String endpoint, Path kubeconfig) {
    this.endpoint = endpoint;
    this.kubeconfig = kubeconfig;
    user = kubernetes();
    namespace = newNamespace();
    try (ApplydClient applyd = ApplydClient.builder("user").endpoint(endpoint).build()) {
      applyd.apply(user.load(Stage.class.getResourceAsStream(CRD)).items(),
          new ApplyOptions().waitFor(Duration.ofMinutes(1)));
    }
  }

  /** On the control plane that on-cluster.sh starts. */
  static Stage real() {
    String endpoint = Objects.requireNonNull(System.getenv("TEST_UNIX_ENDPOINT"), "run this by `make test`");
    return new Stage(endpoint, Path.of(System.getenv("TEST_KUBECONFIG")));
  }

  static Stage on(FakeCluster fake) {
    return new Stage(fake.endpoint(), fake.kubeconfig());
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await().atMost(Duration.ofMinutes(1)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(50))
        .pollInSameThread().dontCatchUncaughtExceptions().untilAsserted(assertion);
  }

  String newNamespace() {
    String name = "josdk-" + UUID.randomUUID();
    user.resource(new NamespaceBuilder().withNewMetadata().withName(name).endMetadata().build()).create();
    return name;
  }

  ApplydClient applyd(String manager) {
    ApplydClient applyd = ApplydClient.builder(manager).endpoint(endpoint).build();
    running.add(applyd::close);
    return applyd;
  }

  RegisteredController<Page> start(SetOptions options, BiFunction<Page, Context<Page>, Desired> function) {
    return start(new PageReconciler(applyd("page-operator"), options, function));
  }

  <P extends HasMetadata> RegisteredController<P> start(Reconciler<P> reconciler) {
    Operator operator = new Operator(settings -> settings.withKubernetesClient(kubernetes()));
    running.add(0, operator::stop);
    Class<P> kind = operator.getConfigurationService().getConfigurationFor(reconciler).getResourceClass();
    RegisteredController<P> controller = kind == Page.class
        ? operator.register(reconciler, settings -> settings.settingNamespace(namespace))
        : operator.register(reconciler);
    operator.start();
    return controller;
  }

  void stopOperators() {
    running.forEach(Runnable::run);
    running.clear();
  }

  Page order(String text, String host) {
    return orderIn(namespace, text, host);
  }

  Page orderIn(String where, String text, String host) {
    Page page = new Page();
    page.setMetadata(new ObjectMetaBuilder().withNamespace(where).withName("home").build());
    page.setSpec(new Page.Spec(text, host));
    return user.resource(page).serverSideApply();
  }

  <T extends HasMetadata> Resource<T> resource(Class<T> kind) {
    return user.resources(kind).inNamespace(namespace).withName("home");
  }

  /** Null if there is none. */
  <T extends HasMetadata> T get(Class<T> kind) {
    return resource(kind).get();
  }

  /** Waits until the Ready condition is about the latest spec and has this reason. */
  Page awaitReason(String reason) {
    AtomicReference<Page> seen = new AtomicReference<>();
    eventually(() -> {
      Page page = get(Page.class);
      assertThat(page.getStatus()).isNotNull();
      assertThat(page.getStatus().conditions())
          .extracting(Condition::getType, Condition::getReason, Condition::getObservedGeneration)
          .contains(tuple("Ready", reason, page.getMetadata().getGeneration()));
      seen.set(page);
    });
    return seen.get();
  }

  void awaitText(String text) {
    eventually(() -> assertThat(Optional.ofNullable(get(ConfigMap.class)).map(ConfigMap::getData))
        .contains(Map.of("text", text)));
  }

  List<Event> events() {
    return user.v1().events().inNamespace(namespace).list().getItems();
  }

  private KubernetesClient kubernetes() {
    return new KubernetesClientBuilder().withConfig(Config.fromKubeconfig(kubeconfig.toFile())).build();
  }

  @Override
  public void close() {
    stopOperators();
    user.close();
  }
}
