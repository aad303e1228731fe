package io.cistern.internal.engine;

import io.cistern.internal.settings.PoolSettings;
import org.jspecify.annotations.Nullable;

/**
 * Opens, validates and closes one kind of connection. Those three methods run on workers, under no
 * lock, and may block: the engine keeps the time limits.
 */
public interface Connector<K, C> {
  C open(K key) throws Exception;

  /** Returns normally if the server answers on the connection. */
  void validate(C connection) throws Exception;

  /** Closes a connection that nobody uses. */
  void close(C connection) throws Exception;

  /**
   * Closes a connection that may be in use or stuck. The engine then does not call {@link #close}.
   */
  default void abort(C connection) throws Exception {
    close(connection);
  }

  /**
   * Names a key in MBeans and messages, without any secret. A key that connects replaces an earlier
   * key with the same label, and the earlier key's connections are closed. A changed password
   * retires the old password in this way.
   */
  default String label(K key) {
    return String.valueOf(key);
  }

  /** Returns the tenant that a key belongs to, or null in a pool without tenants. */
  default @Nullable String tenant(K key) {
    return null;
  }

  /** Whether a failed {@link #open} is the server's considered "no", such as a wrong password. */
  default boolean isRefusal(Throwable failure) {
    return false;
  }

  /** Whether a failed {@link #open} was of a key that does not exist, and reached no server. */
  default boolean isUnknownKey(Throwable failure) {
    return false;
  }

  /**
   * Returns the key with which the pool can connect by its settings alone, or null if only
   * borrowers know a key. The engine asks under its lock.
   */
  default @Nullable K ownKey() {
    return null;
  }

  /** Whether a key's login came from a borrower, and not from the pool's settings. */
  default boolean hasBorrowersLogin(K key) {
    return false;
  }

  /**
   * Tells what the borrower is doing, or returns null if this kind of connection cannot tell. The
   * engine asks under its lock while the borrower works, so this method may only read fields.
   */
  default @Nullable Activity activity(C connection) {
    return null;
  }

  /**
   * Whether the borrower is at rest, and multiplexing, which is off, could lend its connection on.
   * Like {@link #activity}, this method may only read fields.
   */
  default boolean couldBeMultiplexed(C connection) {
    return false;
  }

  /**
   * Whether the borrower is at rest and still has its connection, although multiplexing is on. This
   * method too may only read fields.
   */
  default boolean restsDespiteMultiplexing(C connection) {
    return false;
  }

  /** Returns the text of an {@link Activity} in a form that shows none of its values. */
  default String withoutLiterals(C connection, String sql) {
    return "";
  }

  /** Whether a failed {@link #open} says that the server has no room for another connection. */
  default boolean isServerFull(Throwable failure) {
    return false;
  }

  /**
   * Whether a new connection leads to a server that the pool has left meanwhile. The engine asks
   * under its lock, so this method may only read fields.
   */
  default boolean isOutdated(C connection) {
    return false;
  }

  /**
   * How much longer than {@code validationQueryTimeout} the reset under way may take. The engine
   * asks under its lock, so this method may only read a field.
   */
  default long resetAllowanceNanos(C connection) {
    return 0;
  }

  /**
   * Takes the settings that an operator has changed in the running pool. This method must do no
   * I/O.
   */
  default void reconfigure(PoolSettings settings) {}

  /** Frees what the connections shared, once they are closed. The call may come twice. */
  default void poolClosed() {}

  /** Returns a failure of {@link #open} in a form that shows no secret. */
  default Throwable mask(Throwable failure) {
    return failure;
  }
}
