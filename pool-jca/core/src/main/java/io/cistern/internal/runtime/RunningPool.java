package io.cistern.internal.runtime;

/** What a {@link PoolRuntime} needs of the pools that run on it. */
public interface RunningPool extends AutoCloseable {
  String name();

  /** Does one round of housekeeping, without I/O. */
  void tick();

  /**
   * Whether the pool can do without ticks for this many nanoseconds. If that changes, the pool
   * calls {@link PoolRuntime#endRest}.
   */
  default boolean restsFor(long nanos) {
    return false;
  }

  /** Refuses further borrows, and returns at once. */
  void beginClose();

  /** Waits a bounded time for the borrowed connections, and closes everything. */
  @Override
  void close();
}
