package io.cistern.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * What a connection's borrower is doing at one moment.
 *
 * @param sql the text that runs or ran last in this lease, still with its literals
 * @param sessionId the number by which the server knows the connection
 */
public record Activity(
    @Nullable String sql, boolean running, boolean inTransaction, @Nullable String sessionId) {

  /** The name that the MBeans show. */
  String stateName() {
    return running ? "RUNNING" : inTransaction ? "RESTING_IN_TRANSACTION" : "RESTING";
  }
}
