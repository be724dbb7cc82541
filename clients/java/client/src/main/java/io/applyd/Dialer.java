package io.applyd;

import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Sets up gRPC channels, which share one event loop. */
final class Dialer implements AutoCloseable {
  // Its successor came with gRPC 1.83, and the BOMs of Quarkus and Spring Boot hold gRPC back.
  @SuppressWarnings("deprecation")
  private final EventLoopGroup loop = new NioEventLoopGroup(1, new DefaultThreadFactory("applyd", true));

  NettyChannelBuilder to(Endpoint endpoint) {
    NettyChannelBuilder builder = NettyChannelBuilder.forAddress(endpoint.address());
    if (endpoint.address() instanceof UnixDomainSocketAddress) {
      builder.channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class);
      // gRPC sets this TCP option on any channel, and Netty would log a warning about it.
      builder.withOption(ChannelOption.SO_KEEPALIVE, null);
    } else {
      builder.channelType(NioSocketChannel.class, InetSocketAddress.class);
    }
    return builder.eventLoopGroup(loop)
        .usePlaintext()
        // The default for a socket is its path, which is no valid authority.
        .overrideAuthority("localhost")
        .maxInboundMessageSize(Integer.MAX_VALUE);
  }

  /** For a channel that connects only once. The action runs when that connection is lost, before its calls fail. */
  NettyChannelBuilder onceTo(Endpoint endpoint, Runnable onLoss) {
    AtomicBoolean dialled = new AtomicBoolean();
    boolean unix = endpoint.address() instanceof UnixDomainSocketAddress;
    return to(endpoint)
        // An idle channel would hang up.
        .idleTimeout(Long.MAX_VALUE, TimeUnit.DAYS)
        .channelFactory(() -> {
          if (dialled.getAndSet(true)) {
            onLoss.run();
            throw new IllegalStateException("the connection was lost");
          }
          Channel socket = unix ? new NioDomainSocketChannel() : new NioSocketChannel();
          socket.closeFuture().addListener(closed -> onLoss.run());
          return socket;
        }, endpoint.address().getClass());
  }

  @Override
  public void close() {
    // The loop's quiet period lets the channels finish on it.
    loop.shutdownGracefully();
  }
}
