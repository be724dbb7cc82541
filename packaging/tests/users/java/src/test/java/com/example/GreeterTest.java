package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.applyd.ApplydClient;
import io.applyd.testing.ApplydExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ApplydExtension.class)
class GreeterTest {
  @Test
  void theSecondGreetingChangesNothing(ApplydClient applyd) {
    assertTrue(applyd.info().getFake());
    assertEquals(1, Greeter.greet(applyd).summary().orElseThrow().getCreated());
    assertEquals(1, Greeter.greet(applyd).summary().orElseThrow().getUnchanged());
  }
}
