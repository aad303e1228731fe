package io.cistern.jdbc.internal;

import org.jspecify.annotations.Nullable;

/**
 * Whose connections a borrower wants. The password is part of the key, so that a wrong one can
 * never find a pooled connection.
 *
 * @param username null for the pool's own login
 */
public record JdbcKey(
    @Nullable String tenant, @Nullable String username, @Nullable String password) {
  /** The key of a pool without tenants, with its own login. */
  public static final JdbcKey DEFAULT = new JdbcKey(null, null, null);

  /** The key's label, which never shows the password. */
  @Override
  public String toString() {
    if (username == null) {
      return tenant == null ? "default" : tenant;
    }
    return (tenant == null ? "" : tenant + "/") + "user:" + username;
  }
}
