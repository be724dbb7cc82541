package io.applyd;

/** How long to wait for applyd to describe itself. */
public final class InfoOptions extends Options<InfoOptions> {}
