package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.DeleteResponse;
import io.applyd.v1.FinalizeResponse;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.Summary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Gathers a stream into an Outcome. Live objects are kept apart, since a protobuf message prints all it holds. */
abstract class Recorder<R> implements Receiver<R, Outcome> {
  private final List<ApplyResponse> events = new ArrayList<>();
  private final Map<ObjectResult, String> liveObjects = new HashMap<>();
  private final Codec codec;
  private Summary summary;

  private Recorder(Codec codec) {
    this.codec = codec;
  }

  static Recorder<ApplyResponse> forApply(Codec codec, Consumer<? super ApplyResponse> listener) {
    return new Recorder<>(codec) {
      @Override
      public void receive(ApplyResponse event) {
        listener.accept(keep(event));
      }
    };
  }

  static Recorder<DeleteResponse> forDelete(Codec codec, Consumer<? super DeleteResponse> listener) {
    return new Recorder<>(codec) {
      @Override
      public void receive(DeleteResponse event) {
        keep(asApplyEvent(event));
        listener.accept(event);
      }
    };
  }

  static Recorder<FinalizeResponse> forFinalize(Codec codec) {
    return new Recorder<>(codec) {
      @Override
      public void receive(FinalizeResponse event) {
        if (event.hasResult()) {
          keep(ApplyResponse.newBuilder().setResult(event.getResult()).build());
        } else if (event.hasSummary()) {
          keep(ApplyResponse.newBuilder().setSummary(event.getSummary()).build());
        }
      }
    };
  }

  /** Gives the event back without its live object. */
  final ApplyResponse keep(ApplyResponse received) {
    ApplyResponse event = received;
    String liveObject = event.getResult().getObjectJson();
    if (!liveObject.isEmpty()) {
      event = event.toBuilder().setResult(event.getResult().toBuilder().clearObjectJson()).build();
      liveObjects.put(event.getResult(), liveObject);
    }
    if (event.hasSummary()) {
      summary = event.getSummary();
    }
    events.add(event);
    return event;
  }

  @Override
  public final boolean isComplete() {
    return summary != null && !summary.hasError();
  }

  @Override
  public final Outcome value() {
    return new Outcome(events, liveObjects, null, codec);
  }

  @Override
  public final ApplydException failure(ApplyError ending) {
    // The status holds the Summary's error too, but cut to fit in the trailers.
    ApplyError error = summary != null && summary.hasError() ? summary.getError() : ending;
    return new ApplydException(new Outcome(events, liveObjects, error, codec));
  }

  private static ApplyResponse asApplyEvent(DeleteResponse event) {
    return switch (event.getEventCase()) {
      case RESULT -> ApplyResponse.newBuilder().setResult(event.getResult()).build();
      case PROGRESS -> ApplyResponse.newBuilder().setProgress(event.getProgress()).build();
      case SUMMARY -> ApplyResponse.newBuilder().setSummary(event.getSummary()).build();
      default -> ApplyResponse.getDefaultInstance();
    };
  }
}
