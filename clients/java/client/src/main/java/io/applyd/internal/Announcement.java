package io.applyd.internal;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;

/** The line that applyd prints once it listens. It is no record, whose text would show the token. */
public final class Announcement {
  private static final String UNREADABLE = "its first line of output is not applyd's; check APPLYD_BIN and PATH";

  private final String endpoint;
  private final String token;

  private Announcement(String endpoint, String token) {
    this.endpoint = endpoint;
    this.token = token;
  }

  /** Reads the line. A failure never quotes it. */
  public static Announcement parse(String line) throws IOException {
    try {
      if (JsonParser.parseString(line) instanceof JsonObject fields
          && fields.get("endpoints") instanceof JsonArray endpoints
          && !endpoints.isEmpty() && endpoints.get(0) instanceof JsonPrimitive first) {
        String token = fields.get("token") instanceof JsonPrimitive text ? text.getAsString() : "";
        return new Announcement(first.getAsString(), token);
      }
    } catch (JsonParseException notJson) {
      throw new IOException(UNREADABLE);
    }
    throw new IOException(UNREADABLE);
  }

  /** The first address that it listens on. */
  public String endpoint() {
    return endpoint;
  }

  /** Empty unless it is private. */
  public String token() {
    return token;
  }
}
