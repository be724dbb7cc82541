package com.example.page;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentStatus;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** The SDK's workflow writes the children, and this sets the status. */
@ControllerConfiguration(name = PageOperator.NAME)
@Workflow(dependents = {
  @Dependent(type = Dependents.PageConfigMap.class),
  @Dependent(type = Dependents.PageSecret.class),
  @Dependent(type = Dependents.PageService.class),
  @Dependent(type = Dependents.PageDeployment.class),
  @Dependent(type = Dependents.PageIngress.class),
})
public final class DependentsReconciler implements Reconciler<Page> {
  @Override
  public UpdateControl<Page> reconcile(Page page, Context<Page> context) {
    boolean available = context.getSecondaryResource(Deployment.class)
        .map(Deployment::getStatus).map(DeploymentStatus::getAvailableReplicas).orElse(0) > 0;
    Condition ready = new ConditionBuilder()
        .withType("Ready").withStatus(available ? "True" : "False").withReason(available ? "Available" : "Progressing")
        .withMessage("").withObservedGeneration(page.getMetadata().getGeneration())
        .build();
    if (has(page, ready)) {
      return UpdateControl.noUpdate();
    }

    ready.setLastTransitionTime(Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    Page patch = new Page();
    patch.setMetadata(new ObjectMetaBuilder()
        .withNamespace(page.getMetadata().getNamespace()).withName(page.getMetadata().getName()).build());
    patch.setStatus(new Page.Status(List.of(ready)));
    return UpdateControl.patchStatus(patch);
  }

  private static boolean has(Page page, Condition wanted) {
    return page.getStatus() != null && page.getStatus().conditions().stream().anyMatch(condition ->
        condition.getType().equals(wanted.getType())
            && condition.getStatus().equals(wanted.getStatus())
            && wanted.getObservedGeneration().equals(condition.getObservedGeneration()));
  }
}
