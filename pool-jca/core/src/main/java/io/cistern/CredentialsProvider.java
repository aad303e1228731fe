package io.cistern;

import org.jspecify.annotations.Nullable;

/**
 * Supplies the login for each new connection, so that a password can be rotated without a restart.
 * Name the class in the {@code credentialsProvider} setting. It needs a public constructor without
 * arguments, and is called from several threads.
 */
@FunctionalInterface
public interface CredentialsProvider {
  /**
   * Returns the login to use now.
   *
   * @param key the tenant that the connection is for, or null if there is none
   */
  Credentials credentials(@Nullable String key) throws Exception;
}
