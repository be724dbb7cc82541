package io.applyd.scenarios;

import io.applyd.ApplydClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Objects;

/** An applyd on the fake, whose endpoint is known before it starts. */
final class Sidecar implements AutoCloseable {
  final ApplydClient client;
  private final String endpoint;
  private Process process;

  Sidecar(Scene.Transport transport, Path folder) throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      endpoint = transport == Scene.Transport.TCP
          ? "127.0.0.1:" + free.getLocalPort()
          : "unix://" + folder.resolve("applyd.sock");
    }
    client = ApplydClient.builder("operator").endpoint(endpoint).build();
  }

  void start() throws IOException {
    String binary = Objects.requireNonNull(System.getenv("APPLYD_BIN"), "run this by `make test`");
    process = new ProcessBuilder(binary, "serve", "--fake", "--listen", endpoint, "--exit-with-stdin")
        .redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }

  void kill() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }

  @Override
  public void close() {
    client.close();
    kill();
  }
}
