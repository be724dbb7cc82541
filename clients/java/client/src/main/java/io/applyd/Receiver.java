package io.applyd;

import io.applyd.v1.ApplyError;
import java.util.function.Function;

/** Turns a call's messages of type {@code R} into what its caller gets. */
interface Receiver<R, T> {
  void receive(R message);

  /**
   * Gives the call's value, or throws an {@link ApplydException}.
   *
   * @param ending how the call failed, if its last message has not come
   */
  T finish(ApplyError ending);

  /** For a call with a single reply. */
  static <R, T> Receiver<R, T> unary(Function<R, T> convert) {
    return new Receiver<>() {
      private R reply;

      @Override
      public void receive(R message) {
        reply = message;
      }

      @Override
      public T finish(ApplyError ending) {
        if (reply == null) {
          throw new ApplydException(Outcome.refused(ending));
        }
        return convert.apply(reply);
      }
    };
  }
}
