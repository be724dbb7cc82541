package io.applyd;

import io.applyd.v1.ApplyError;
import java.util.function.Function;

/** Turns a call's messages of type {@code R} into what its caller gets. */
interface Receiver<R, T> {
  void receive(R message);

  /** Whether the last message has come, and tells of no failure. A success also needs an OK status. */
  boolean isComplete();

  /** What a call that succeeded gives. */
  T value();

  /** What any other call throws, given what its status says. */
  ApplydException failure(ApplyError ending);

  /** For a call with a single reply. */
  static <R, T> Receiver<R, T> unary(Function<R, T> convert) {
    return new Receiver<>() {
      private R reply;

      @Override
      public void receive(R message) {
        reply = message;
      }

      @Override
      public boolean isComplete() {
        return reply != null;
      }

      @Override
      public T value() {
        return convert.apply(reply);
      }

      @Override
      public ApplydException failure(ApplyError ending) {
        return new ApplydException(ending);
      }
    };
  }
}
