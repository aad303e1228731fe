package io.cistern.jdbc.internal.config;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whose connections a borrower wants. The password is part of the key, so that a wrong one can
 * never find a pooled connection.
 *
 * @param username null for the pool's own login
 * @param replica the entry of {@code hosts} that the connections read from, or null for the primary
 */
public record JdbcKey(
    @Nullable String tenant,
    @Nullable String username,
    @Nullable String password,
    @Nullable String replica) {
  /** The key of a pool without tenants, with its own login. */
  public static final JdbcKey DEFAULT = new JdbcKey(null, null, null);

  /** Makes a key whose connections go to the primary. */
  public JdbcKey(@Nullable String tenant, @Nullable String username, @Nullable String password) {
    this(tenant, username, password, null);
  }

  public JdbcKey onPrimary() {
    return replica == null ? this : new JdbcKey(tenant, username, password);
  }

  public JdbcKey onReplica(String host) {
    return new JdbcKey(tenant, username, password, host);
  }

  // Written out here and in the other keys: on JDK 17 a record's own keep its class loader alive.

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JdbcKey key
        && Objects.equals(tenant, key.tenant)
        && Objects.equals(username, key.username)
        && Objects.equals(password, key.password)
        && Objects.equals(replica, key.replica);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(tenant)
        + 31 * (Objects.hashCode(username) + 31 * Objects.hashCode(password))
        + Objects.hashCode(replica);
  }

  /** The key's label, which never shows the password. */
  @Override
  public String toString() {
    if (replica != null) {
      return onPrimary() + " on replica " + replica;
    }
    if (username == null) {
      return tenant == null ? "default" : tenant;
    }
    return (tenant == null ? "" : tenant + "/") + "user:" + username;
  }
}
