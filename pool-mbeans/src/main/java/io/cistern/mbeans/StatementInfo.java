package io.cistern.mbeans;

import java.io.Serializable;

/**
 * How long one statement has held a pool's connections, since the pool's start or reset. The times
 * are estimates, from ten samples a second of each borrowed connection. Immutable.
 *
 * @param sql the text, with {@code ?} in place of each literal
 * @param heldMillis the time for which it ran, or was the last statement of a holder that rested
 * @param runningMillis the part of that time for which it ran
 * @param restingInTransactionMillis the part for which its holder rested inside a transaction
 * @param longestRunMillis the longest that one execution was seen to run
 */
public record StatementInfo(
    String sql,
    long heldMillis,
    long runningMillis,
    long restingInTransactionMillis,
    long longestRunMillis)
    implements Serializable {}
