package io.applyd.testing;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** A loopback port that refuses every request and says why. On a closed port, fabric8 would retry for a long time. */
record DeadEnd(String endpoint) {
  private static final int PATIENCE_MILLIS = 1000;
  private static final String STATUS = """
      {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "reason": "Forbidden", "message": \
      "no FakeCluster was open when this client was made, and applyd keeps tests off the real cluster"}""";
  private static final String REPLY = "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n"
      + "Content-Type: application/json\r\nContent-Length: " + STATUS.length() + "\r\n\r\n" + STATUS;

  /** It lasts as long as the JVM. */
  static DeadEnd start() {
    try {
      ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
      Thread thread = new Thread(() -> refuseAll(listener), "applyd-dead-end");
      thread.setDaemon(true);
      thread.start();
      return new DeadEnd("127.0.0.1:" + listener.getLocalPort());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  String server() {
    return "http://" + endpoint;
  }

  /** A file that does not exist, in a folder where no other user can put one. */
  Path kubeconfig() {
    return Path.of(System.getProperty("java.home"), "no-FakeCluster-is-open");
  }

  private static void refuseAll(ServerSocket listener) {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept()) {
        client.setSoTimeout(PATIENCE_MILLIS);
        // A reply that comes before its request is dropped.
        client.getInputStream().read();
        client.getOutputStream().write(REPLY.getBytes(StandardCharsets.US_ASCII));
        client.shutdownOutput();
        // Closing with unread bytes would reset the connection, and lose the reply.
        client.getInputStream().transferTo(OutputStream.nullOutputStream());
      } catch (IOException hungUp) {
        // That client has been refused too.
      }
    }
  }
}
