package io.cistern.ejb;

/** There is no such pool, key or connection, or the pool refused a value. Nothing was changed. */
public final class PoolAdminException extends Exception {
  private static final long serialVersionUID = 1;

  public PoolAdminException(String message) {
    super(message);
  }
}
