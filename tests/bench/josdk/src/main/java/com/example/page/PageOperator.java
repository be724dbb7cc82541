package com.example.page;

import io.applyd.ApplydClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Runs on the cluster of KUBECONFIG. Each line of standard input asks for a resync, and its end stops the program. */
public final class PageOperator {
  static final String NAME = "page-operator";

  private PageOperator() {}

  /** The arguments are "dependents" or "applyd", the namespace to watch, and the number of workers. */
  public static void main(String[] arguments) throws IOException {
    String namespace = arguments[1];
    int workers = Integer.parseInt(arguments[2]);
    Reconciler<Page> reconciler = switch (arguments[0]) {
      case "dependents" -> new DependentsReconciler();
      case "applyd" -> new ApplydReconciler(ApplydClient.create(NAME));
      default -> throw new IllegalArgumentException("There is no operator " + arguments[0]);
    };

    Driver driver = new Driver();
    Operator operator = new Operator(settings -> settings.withConcurrentReconciliationThreads(workers)
        .withMetrics(driver));
    operator.register(reconciler, settings -> settings.settingNamespace(namespace));
    operator.start();

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    while (input.readLine() != null) {
      driver.resync();
    }
    System.exit(0);
  }
}
