package io.cistern.internal.engine;

import io.cistern.internal.settings.PoolSettings;

/**
 * Opens, validates and closes one kind of connection. Those three run on workers, under no lock,
 * and may block: the engine keeps the time limits.
 */
public interface Connector<K, C> {
  C open(K key) throws Exception;

  /** Returns normally if the server answers on the connection. */
  void validate(C connection) throws Exception;

  /** Closes a connection that nobody uses. */
  void close(C connection) throws Exception;

  /** Closes a connection that may be in use or stuck. It is called instead of {@link #close}. */
  default void abort(C connection) throws Exception {
    close(connection);
  }

  /**
   * Names a key in MBeans and messages, without any secret. A key that connects takes over from an
   * earlier one with the same label, whose connections are closed: that is how a changed password
   * retires the old one.
   */
  default String label(K key) {
    return String.valueOf(key);
  }

  /** Whether a failed {@link #open} is the server's considered "no", such as a wrong password. */
  default boolean isRefusal(Throwable failure) {
    return false;
  }

  /** Whether a failed {@link #open} says that the server has no room for another connection. */
  default boolean isServerFull(Throwable failure) {
    return false;
  }

  /**
   * How much longer than {@code validationQueryTimeout} the reset under way may take. The engine
   * asks under its lock, so this method may only read a field.
   */
  default long resetAllowanceNanos(C connection) {
    return 0;
  }

  /** Takes the settings that an operator has changed in the running pool. It does no I/O. */
  default void reconfigure(PoolSettings settings) {}

  /** Frees what the connections shared, once they are closed. It may be called twice. */
  default void poolClosed() {}

  /** Returns a failure of {@link #open} in a form that shows no secret. */
  default Throwable mask(Throwable failure) {
    return failure;
  }
}
