package io.cistern;

import org.jspecify.annotations.Nullable;

/** A login. A part that is null is taken from the pool's settings. */
public record Credentials(@Nullable String username, @Nullable String password) {
  @Override
  public String toString() {
    return "Credentials[username=" + username + "]";
  }
}
