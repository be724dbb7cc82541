package com.example;

import io.applyd.ApplydClient;
import io.applyd.Outcome;
import java.util.List;

public final class Greeter {
  private Greeter() {}

  static Outcome greet(ApplydClient applyd) {
    return applyd.apply(List.of("""
        {apiVersion: v1, kind: ConfigMap, metadata: {name: from-java, namespace: default}, data: {greeting: hello}}"""));
  }

  public static void main(String[] arguments) {
    try (ApplydClient applyd = ApplydClient.builder("greeter").spawn().build()) {
      greet(applyd);
    }
  }
}
