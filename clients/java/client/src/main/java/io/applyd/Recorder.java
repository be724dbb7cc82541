package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.DeleteResponse;
import io.applyd.v1.ObjectResult;
import io.applyd.v1.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Gathers a stream into an Outcome. Live objects are kept apart, since a protobuf message prints all it holds. */
final class Recorder implements Receiver<ApplyResponse, Outcome> {
  private final List<ApplyResponse> events = new ArrayList<>();
  private final List<ObjectResult> withObjects = new ArrayList<>();
  private final Consumer<? super ApplyResponse> listener;
  private final Codec codec;
  private Summary summary;

  Recorder(Codec codec, Consumer<? super ApplyResponse> listener) {
    this.codec = codec;
    this.listener = listener;
  }

  static Receiver<DeleteResponse, Outcome> forDelete(Codec codec, Consumer<? super DeleteResponse> listener) {
    Recorder recorder = new Recorder(codec, event -> {});
    return new Receiver<>() {
      @Override
      public void receive(DeleteResponse event) {
        recorder.receive(asApplyEvent(event));
        listener.accept(event);
      }

      @Override
      public Outcome finish(ApplyError ending) {
        return recorder.finish(ending);
      }
    };
  }

  @Override
  public void receive(ApplyResponse received) {
    ApplyResponse event = received;
    if (!event.getResult().getObjectJson().isEmpty()) {
      withObjects.add(event.getResult());
      event = event.toBuilder().setResult(event.getResult().toBuilder().clearObjectJson()).build();
    }
    if (event.hasSummary()) {
      summary = event.getSummary();
    }
    events.add(event);
    listener.accept(event);
  }

  @Override
  public Outcome finish(ApplyError ending) {
    Outcome outcome = new Outcome(events, summary == null ? Outcome.summaryOf(ending) : summary, withObjects, codec);
    if (outcome.summary().hasError()) {
      throw new ApplydException(outcome);
    }
    return outcome;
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
