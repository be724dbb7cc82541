package io.applyd;

import io.grpc.Channel;

/** The way to an applyd: one that runs by itself, or one that the client starts. */
interface Link extends AutoCloseable {
  Channel channel();

  /** Where applyd is, for messages. */
  String endpoint();

  /** Tries again at once, if the last attempt to connect has failed. */
  default void redial() {}

  @Override
  void close();
}
