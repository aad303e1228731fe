package io.cistern.redis.internal.connection;

import io.cistern.redis.internal.lettuce.BatchingEndpoint;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;

/**
 * Lets a connection that serves one of the template's transactions after another rest in an empty
 * MULTI. The template sends no command before Redis has accepted MULTI, and the next transaction
 * then need not wait for that.
 *
 * <ul>
 *   <li>Only the connection's present holder calls, and the pool orders the holders.
 *   <li>A resting MULTI is unknown to {@link SocketState}. Every holder but such a transaction
 *       first calls {@link #end}.
 * </ul>
 */
public final class RestingMulti {
  private static final int TRANSACTIONS_BEFORE_REST = 16;

  private final PooledRedisConnection pooled;
  private int transactionsInARow;
  private boolean resting;

  RestingMulti(PooledRedisConnection pooled) {
    this.pooled = pooled;
  }

  /** Begins a transaction, and tells whether Redis has accepted its MULTI already. */
  public boolean take() {
    transactionsInARow = Math.min(transactionsInARow + 1, TRANSACTIONS_BEFORE_REST);
    boolean accepted = resting;
    if (accepted) {
      pooled.sockets.get(0).noteMulti();
      resting = false;
    }
    return accepted;
  }

  /** Whether the transaction should send another MULTI behind its EXEC. */
  public boolean isWanted() {
    return transactionsInARow == TRANSACTIONS_BEFORE_REST
        && BatchingEndpoint.of(pooled.raw()) != null;
  }

  /** Redis has accepted that MULTI, and the holder sends nothing more. */
  public void begin() {
    resting = true;
    pooled.sockets.get(0).forgetMulti();
  }

  /**
   * Ends a rest ahead of the holder's commands, and does not wait. Unlike DISCARD, an EXEC ends the
   * empty transaction even if Redis refuses it.
   */
  public void end() {
    if (transactionsInARow == 0) {
      return;
    }
    BatchingEndpoint endpoint = BatchingEndpoint.of(pooled.raw());
    if (resting && endpoint != null) {
      endpoint.sendFirst(
          new Command<>(CommandType.EXEC, new ArrayOutput<>(ByteArrayCodec.INSTANCE)));
      pooled.leaveThread();
    }
    resting = false;
    transactionsInARow = 0;
  }
}
