package com.example.page;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.dependent.GarbageCollected;
import io.javaoperatorsdk.operator.processing.dependent.Creator;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.KubernetesDependent;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.KubernetesDependentResource;

/** A dependent resource for each child. */
public final class Dependents {
  private Dependents() {}

  /** The page's content. */
  @KubernetesDependent(informer = @Informer(labelSelector = Children.LABEL))
  public static final class PageConfigMap extends CRUDKubernetesDependentResource<ConfigMap, Page> {
    @Override
    protected ConfigMap desired(Page page, Context<Page> context) {
      return new Children(page).configMap();
    }
  }

  /** It is no Updater, so the first password stays. */
  @KubernetesDependent(informer = @Informer(labelSelector = Children.LABEL))
  public static final class PageSecret extends KubernetesDependentResource<Secret, Page>
      implements Creator<Secret, Page>, GarbageCollected<Page> {
    @Override
    protected Secret desired(Page page, Context<Page> context) {
      return new Children(page).secret();
    }
  }

  /** The address of the pods. */
  @KubernetesDependent(informer = @Informer(labelSelector = Children.LABEL))
  public static final class PageService extends CRUDKubernetesDependentResource<Service, Page> {
    @Override
    protected Service desired(Page page, Context<Page> context) {
      return new Children(page).service();
    }
  }

  /** The web server. */
  @KubernetesDependent(informer = @Informer(labelSelector = Children.LABEL))
  public static final class PageDeployment extends CRUDKubernetesDependentResource<Deployment, Page> {
    @Override
    protected Deployment desired(Page page, Context<Page> context) {
      return new Children(page).deployment();
    }
  }

  /** The route from the page's host. */
  @KubernetesDependent(informer = @Informer(labelSelector = Children.LABEL))
  public static final class PageIngress extends CRUDKubernetesDependentResource<Ingress, Page> {
    @Override
    protected Ingress desired(Page page, Context<Page> context) {
      return new Children(page).ingress();
    }
  }
}
