package io.applyd;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.MethodDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** To the client's own applyd. A call that finds none running starts one. */
final class SpawnLink extends Channel implements Link {
  private final Dialer dialer = new Dialer();
  private final List<String> arguments;
  /** The last one takes calls. Any before it are still on their way out. */
  private final List<Child> children = new ArrayList<>();
  private boolean closed;

  SpawnLink(List<String> arguments) {
    this.arguments = arguments;
  }

  @Override
  public Channel channel() {
    return this;
  }

  /** Not the address, which changes with each child and would change a status condition with it. */
  @Override
  public String endpoint() {
    return "its private endpoint";
  }

  @Override
  public String authority() {
    return "localhost";
  }

  @Override
  public <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
    return new DeferredCall<>(this::running, method, options);
  }

  private synchronized CompletableFuture<Channel> running() {
    if (closed) {
      return CompletableFuture.failedFuture(Child.stopped());
    }
    if (children.isEmpty() || children.get(children.size() - 1).isOver()) {
      children.removeIf(Child::isGone);
      children.add(Child.start(arguments, dialer));
    }
    return children.get(children.size() - 1).channel();
  }

  @Override
  public void close() {
    List<Child> last;
    synchronized (this) {
      closed = true;
      last = List.copyOf(children);
    }
    last.forEach(Child::stop);
    dialer.close();
    last.forEach(Child::awaitGone);
  }
}
