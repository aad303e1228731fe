package io.cistern;

import org.jspecify.annotations.Nullable;

/** Where one key connects, and as whom. A part that is null is taken from the pool's settings. */
public record Endpoint(@Nullable String url, @Nullable String username, @Nullable String password) {
  @Override
  public String toString() {
    return "Endpoint[username=" + username + "]";
  }
}
