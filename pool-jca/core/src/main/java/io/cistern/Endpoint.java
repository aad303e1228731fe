package io.cistern;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where one key connects, and as whom. Instances are immutable.
 *
 * @param url the URL, or null for that of the pool's settings
 * @param username the user's name, or null for the pool's own
 * @param password the password, or null for the pool's own
 */
public record Endpoint(@Nullable String url, @Nullable String username, @Nullable String password) {
  // On JDK 17, the equals and hashCode that a record generates keep its class loader alive.

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Endpoint endpoint
        && Objects.equals(url, endpoint.url)
        && Objects.equals(username, endpoint.username)
        && Objects.equals(password, endpoint.password);
  }

  @Override
  public int hashCode() {
    return Objects.hash(url, username, password);
  }

  /** Shows neither the password nor the URL, which may hold one. */
  @Override
  public String toString() {
    return "Endpoint[username=" + username + "]";
  }
}
