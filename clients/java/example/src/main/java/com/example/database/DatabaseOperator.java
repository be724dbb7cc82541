package com.example.database;

import io.applyd.ApplydClient;
import io.javaoperatorsdk.operator.Operator;
import java.time.Duration;

/** Runs the operator on the cluster of KUBECONFIG, through the applyd at APPLYD_ENDPOINT. */
public final class DatabaseOperator {
  private DatabaseOperator() {}

  /** Runs until the process is stopped. */
  public static void main(String[] arguments) throws InterruptedException {
    Operator operator = new Operator();
    operator.register(new DatabaseReconciler(ApplydClient.create("database-operator")));
    operator.installShutdownHook(Duration.ofSeconds(5));
    operator.start();
    Thread.currentThread().join();
  }
}
