package io.cistern.redis.internal.connection;

/**
 * What the current borrower has set on the client's side of a pooled connection. The fields are
 * volatile, since event loops and the thread that returns the connection read them.
 */
public final class BorrowerSettings {
  /** Why a borrower may select a database or read from replicas, but not both. */
  public static final String SELECT_MISSES_REPLICAS =
      "SELECT reaches only the master, so replicas would read another database: name the database in the URL";

  /** The time limit for the commands that are sent next. */
  public volatile long timeoutNanos;

  /** The longest time limit that the borrower has set, or zero. */
  public volatile long longestTimeoutNanos;

  /** Whether the borrower has turned auto-flush off. */
  public volatile boolean manualFlush;

  /** Whether commands wait for the borrower to flush them. */
  public volatile boolean unflushed;

  /** Whether the borrower reads from replicas, or has taken a cluster node's own connection. */
  public volatile boolean reachesOtherNodes;

  BorrowerSettings(long timeoutNanos) {
    this.timeoutNanos = timeoutNanos;
  }
}
