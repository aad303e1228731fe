package io.cistern;

import org.jspecify.annotations.Nullable;

/**
 * Supplies the login for each new connection, so that a password can be rotated without a restart.
 * Name the class in the {@code credentialsProvider} setting. The class needs a public constructor
 * without arguments. The pool calls one instance from several of its worker threads at once, and a
 * call may block.
 */
@FunctionalInterface
public interface CredentialsProvider {
  /**
   * Returns the login to use now.
   *
   * @param key the tenant that the connection is for, or null if there is none
   * @throws Exception if the login is not available, which the pool treats as a failed connect
   */
  Credentials credentials(@Nullable String key) throws Exception;
}
