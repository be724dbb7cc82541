package io.applyd.josdk.scenarios;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's test classes run in a JVM whose environment names a "real" cluster and sidecar: a listener of ours. */
class DecoyTest {
  @Test
  void onlyTheClassThatIsMeantForTheRealClusterReachesIt(@TempDir Path folder) throws Exception {
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer decoy = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    decoy.createContext("/", exchange -> {
      requests.add(exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath());
      exchange.sendResponseHeaders(404, -1);
      exchange.close();
    });
    decoy.start();

    try {
      Process run = usersTestRun(folder, "127.0.0.1:" + decoy.getAddress().getPort()).start();
      try {
        assertThat(run.waitFor()).as(Files.readString(folder.resolve("log"))).isZero();
      } finally {
        run.destroyForcibly();
      }
    } finally {
      decoy.stop(0);
    }
    assertThat(requests).containsExactly("GET /api/v1/namespaces/real/configmaps/meant");
  }

  private static ProcessBuilder usersTestRun(Path folder, String decoy) throws IOException {
    Path kubeconfig = Files.writeString(folder.resolve("kubeconfig"), """
        apiVersion: v1
        kind: Config
        current-context: real
        clusters: [{name: real, cluster: {server: "http://%s"}}]
        contexts: [{name: real, context: {cluster: real, user: real}}]
        users: [{name: real, user: {token: real}}]
        """.formatted(decoy));

    // The SDK's extension works only with the core of its own release.
    String classPath = System.getProperty("java.class.path")
        .replaceFirst("[^:]*operator-framework-core[^:]*", "target/dependency/operator-framework-core.jar");
    ProcessBuilder command = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, UsersTests.class.getName());
    command.environment().putAll(Map.of("KUBECONFIG", kubeconfig.toString(), "KUBERNETES_MASTER", "http://" + decoy,
        "APPLYD_KUBECONFIG", kubeconfig.toString(), "APPLYD_ENDPOINT", decoy));
    return command.redirectErrorStream(true).redirectOutput(folder.resolve("log").toFile());
  }
}
