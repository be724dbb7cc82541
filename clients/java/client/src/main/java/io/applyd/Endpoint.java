package io.applyd;

import io.applyd.internal.TestDefaults;
import io.grpc.netty.shaded.io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where applyd listens. Secrets travel unencrypted, so it is never off this machine. */
record Endpoint(String text, SocketAddress address) {
  private static final String UNIX = "unix://";
  private static final int MAX_PORT = 65_535;
  private static final Pattern HOST_AND_PORT = Pattern.compile("(.+):(\\d{1,5})");

  static Endpoint fromEnvironment() {
    String text = System.getProperty(TestDefaults.ENDPOINT, System.getenv("APPLYD_ENDPOINT"));
    return parse(text == null || text.isBlank() ? "127.0.0.1:50051" : text);
  }

  static Endpoint parse(String typed) {
    String text = typed.strip();
    if (text.startsWith(UNIX + "/")) {
      return new Endpoint(text, UnixDomainSocketAddress.of(text.substring(UNIX.length())));
    }
    Matcher parts = HOST_AND_PORT.matcher(text);
    if (parts.matches()) {
      String host = parts.group(1).equals("localhost") ? "127.0.0.1" : parts.group(1);
      InetAddress ip = NetUtil.createInetAddressFromIpAddressString(host);
      int port = Integer.parseInt(parts.group(2));
      if (ip != null && ip.isLoopbackAddress() && port > 0 && port <= MAX_PORT) {
        return new Endpoint(text, new InetSocketAddress(ip, port));
      }
    }
    throw new IllegalArgumentException("applyd's endpoint (APPLYD_ENDPOINT) must be unix:///absolute/path"
        + " or a loopback address such as 127.0.0.1:50051, not \"" + text + "\"");
  }
}
