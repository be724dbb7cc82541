package io.applyd.josdk.scenarios;

import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import io.javaoperatorsdk.operator.api.reconciler.dependent.GarbageCollected;
import io.javaoperatorsdk.operator.processing.dependent.Creator;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.KubernetesDependentResource;
import java.util.List;

/** An operator on the SDK's own dependent resources, which knows nothing of applyd. */
@ControllerConfiguration(name = Dependents.NAME)
@Workflow(dependents = {
  @Dependent(type = Dependents.Text.class),
  @Dependent(type = Dependents.Password.class),
  @Dependent(type = Dependents.Web.class),
  @Dependent(type = Dependents.Route.class),
})
public final class Dependents implements Reconciler<Page> {
  static final String NAME = "page-operator";

  @Override
  public UpdateControl<Page> reconcile(Page page, Context<Page> context) {
    Page patch = new Page();
    patch.setMetadata(new ObjectMetaBuilder()
        .withNamespace(page.getMetadata().getNamespace()).withName(page.getMetadata().getName()).build());
    patch.setStatus(new Page.Status("by the SDK", List.of(new ConditionBuilder().withType("Deployed").build())));
    return UpdateControl.patchStatus(patch);
  }

  public static final class Text extends CRUDKubernetesDependentResource<ConfigMap, Page> {
    @Override
    protected ConfigMap desired(Page page, Context<Page> context) {
      return page.configMap().edit().addToData("legacy", "yes").build();
    }
  }

  /** It is no Updater, so the first password stays. */
  public static final class Password extends KubernetesDependentResource<Secret, Page>
      implements Creator<Secret, Page>, GarbageCollected<Page> {
    @Override
    protected Secret desired(Page page, Context<Page> context) {
      return page.secret();
    }
  }

  public static final class Web extends CRUDKubernetesDependentResource<Deployment, Page> {
    @Override
    protected Deployment desired(Page page, Context<Page> context) {
      return page.deployment();
    }
  }

  public static final class Route extends CRUDKubernetesDependentResource<Ingress, Page> {
    @Override
    protected Ingress desired(Page page, Context<Page> context) {
      return page.ingress();
    }
  }
}
