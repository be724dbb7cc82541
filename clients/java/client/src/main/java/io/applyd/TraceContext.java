package io.applyd;

import io.grpc.Metadata;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;

/** Passes the current OpenTelemetry span on, in an application that has OpenTelemetry. */
final class TraceContext {
  private static final boolean AVAILABLE = Classpath.has("io.opentelemetry.api.trace.Span");

  private TraceContext() {}

  static Metadata headers() {
    Metadata headers = new Metadata();
    if (AVAILABLE) {
      OpenTelemetry.inject(headers);
    }
    return headers;
  }

  /** A class of its own, so that it is never linked without the library. */
  private static final class OpenTelemetry {
    static void inject(Metadata headers) {
      W3CTraceContextPropagator.getInstance().inject(Context.current(), headers,
          (carrier, name, value) -> carrier.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
    }
  }
}
