package com.example.site;

import io.applyd.ApplydClient;
import io.applyd.josdk.ApplydReconciler;
import io.applyd.josdk.Desired;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Context;

/** The whole operator. */
public final class SiteOperator extends ApplydReconciler<Site> {
  SiteOperator(ApplydClient applyd) {
    super(applyd);
  }

  @Override
  protected Desired desired(Site site, Context<Site> context) {
    return new Manifests(site).desired();
  }

  /** Runs on the cluster of KUBECONFIG, through the applyd at APPLYD_ENDPOINT. */
  public static void main(String[] arguments) throws InterruptedException {
    Operator operator = new Operator();
    operator.register(new SiteOperator(ApplydClient.create("site-operator")));
    operator.start();
    Thread.currentThread().join();
  }
}
