package io.cistern.mbeans;

import java.io.Serializable;
import java.util.List;

/**
 * One physical connection. A text that does not apply is empty. The record is a copy that the pool
 * never changes, so threads may share it.
 *
 * @param id what {@link PoolMXBean#closeConnection} takes
 * @param state IDLE, BORROWED, SHARED (held by the pool for many callers), RESETTING or VALIDATING
 * @param holder the name of the thread that borrowed it
 * @param heldMillis how long it has been borrowed, to about a tenth of a second
 * @param transaction the JTA transaction that it belongs to
 * @param stack the holder's current stack, one frame to an element, if it was asked for
 * @param lease which borrow of this connection it is in, counted from one; zero if it is not
 *     borrowed
 * @param activity RUNNING, RESTING or RESTING_IN_TRANSACTION, for a borrowed JDBC connection
 * @param activityMillis how long it has been running its statement, or resting
 * @param sql the statement that runs or ran last, with {@code ?} in place of each literal
 * @param sessionId the number by which the database knows the connection
 * @param borrowStack where it was borrowed, if stacks were asked for and {@code logAbandoned} is on
 */
public record ConnectionInfo(
    long id,
    String key,
    String state,
    long ageMillis,
    String holder,
    long heldMillis,
    String transaction,
    List<String> stack,
    long lease,
    String activity,
    long activityMillis,
    String sql,
    String sessionId,
    List<String> borrowStack)
    implements Serializable {
  /** Makes one that says nothing of what its holder is doing. */
  public ConnectionInfo(
      long id,
      String key,
      String state,
      long ageMillis,
      String holder,
      long heldMillis,
      String transaction,
      List<String> stack) {
    this(
        id,
        key,
        state,
        ageMillis,
        holder,
        heldMillis,
        transaction,
        stack,
        0,
        "",
        0,
        "",
        "",
        List.of());
  }
}
