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
 */
public record ConnectionInfo(
    long id,
    String key,
    String state,
    long ageMillis,
    String holder,
    long heldMillis,
    String transaction,
    List<String> stack)
    implements Serializable {}
