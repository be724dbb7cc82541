package io.applyd.scenarios;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.SpawnOptions;
import io.applyd.testing.FakeCluster;
import java.io.File;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A JVM of its own, for scenarios that need another environment or class path, or a kill. */
final class Application {
  private Application() {}

  /** Its folder gets "classes" for the class path, "bin" as PATH, "tmp" and "log". It has no APPLYD_ variable. */
  static Process start(Path folder, String scenario, Map<String, String> environment) throws IOException {
    ProcessBuilder command = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
        "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")),
        "-cp", System.getProperty("java.class.path") + File.pathSeparator + folder.resolve("classes"),
        Application.class.getName(), scenario);
    command.environment().keySet().removeIf(name -> name.startsWith("APPLYD_"));
    command.environment().put("PATH", folder.resolve("bin").toString());
    command.environment().putAll(environment);
    return command.redirectError(folder.resolve("log").toFile()).start();
  }

  /** Prints one line on how it went, and then waits for its input to end. */
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("windows")) {
      // The JDK reads the name at its first process and socket, and has to see the true one.
      new ProcessBuilder("/bin/sh", "-c", ":").start().waitFor();
      try (SocketChannel socket = SocketChannel.open()) {
        socket.supportedOptions();
      }
      System.setProperty("os.name", "Windows 11");
      System.setProperty("os.arch", "amd64");
    }
    try (ApplydClient client = ApplydClient.builder("operator").spawn(new SpawnOptions().args("--fake")).build()) {
      String report;
      try {
        report = client.apply(List.of(Manifests.CONFIG_MAP)).toString();
      } catch (ApplydException failure) {
        report = "retryable=" + failure.retryable() + " " + failure.getMessage();
      }
      if (!arguments[0].equals("spawn")) {
        try (FakeCluster fake = FakeCluster.start()) {
          report += " " + fake.endpoint() + " " + fake.client().apply(List.of(Manifests.CONFIG_MAP));
        }
      }
      System.out.println(report);
      System.in.read();
    }
  }
}
