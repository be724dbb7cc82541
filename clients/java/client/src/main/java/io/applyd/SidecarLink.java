package io.applyd;

import io.grpc.Channel;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;

/** To an applyd that something else runs, at an endpoint that never changes. */
final class SidecarLink implements Link {
  private final Dialer dialer = new Dialer();
  private final Endpoint endpoint;
  private final ManagedChannel channel;

  SidecarLink(Endpoint endpoint) {
    this.endpoint = endpoint;
    channel = dialer.to(endpoint).build();
  }

  @Override
  public Channel channel() {
    return channel;
  }

  @Override
  public String endpoint() {
    return endpoint.text();
  }

  @Override
  public void redial() {
    if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      channel.resetConnectBackoff();
    }
  }

  @Override
  public void close() {
    channel.shutdownNow();
    dialer.close();
  }
}
