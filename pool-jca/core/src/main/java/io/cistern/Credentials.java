package io.cistern;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A login. Instances are immutable.
 *
 * @param username the user's name, or null for that of the pool's settings
 * @param password the password, or null for that of the pool's settings
 */
public record Credentials(@Nullable String username, @Nullable String password) {
  // On JDK 17, the equals and hashCode that a record generates keep its class loader alive.

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Credentials login
        && Objects.equals(username, login.username)
        && Objects.equals(password, login.password);
  }

  @Override
  public int hashCode() {
    return Objects.hash(username, password);
  }

  /** Never shows the password. */
  @Override
  public String toString() {
    return "Credentials[username=" + username + "]";
  }
}
