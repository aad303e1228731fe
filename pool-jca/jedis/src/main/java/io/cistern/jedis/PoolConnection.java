package io.cistern.jedis;

import io.cistern.redis.internal.logical.LogicalConnections;
import io.cistern.redis.internal.logical.Sharing;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisSocketFactory;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * A Jedis connection without a socket, whose commands go over one of the pool's logical
 * connections.
 *
 * <ul>
 *   <li>As on a socket, commands wait in {@code unsent} until a flush, and replies are read in the
 *       order of their commands.
 *   <li>One thread at a time uses the connection. Only during a subscription may others send, and
 *       their commands then go to the thread-safe {@link Subscription}.
 *   <li>Any thread may close the connection, to end a wait for a reply. Only the thread that has
 *       taken a command out of {@code unsent} sends it, so none is sent twice.
 * </ul>
 */
final class PoolConnection extends Connection {
  /** Jedis waits without limit for a blocking command. */
  private static final Sharing SHARING = new Sharing(true, null, false);

  /** A longer pipeline borrows a connection, so that it holds up no other caller. */
  private static final int MOST_SHARED_COMMANDS = 32;

  /** A long pipeline is on its way before it is read, as when a socket's buffer fills. */
  private static final int MOST_UNSENT_COMMANDS = 256;

  private static final JedisSocketFactory NO_SOCKET =
      () -> {
        throw new JedisConnectionException("A connection from Cistern has no socket of its own");
      };

  private final LogicalConnections connections;
  private final List<JedisCommand> unsent = new ArrayList<>(1);
  private final Queue<JedisCommand> unread = new ArrayDeque<>(1);
  private @Nullable StatefulConnection<byte[], byte[]> logical;
  private volatile @Nullable Subscription subscription;
  private volatile boolean closed;

  PoolConnection(LogicalConnections connections) {
    super(NO_SOCKET);
    this.connections = connections;
    protocol = RedisProtocol.RESP3;
  }

  @Override
  public <T> T executeCommand(CommandObject<T> command) {
    return super.executeCommand(FlatPairs.adapt(command));
  }

  @Override
  public void sendCommand(CommandArguments arguments) {
    requireUsable();
    try {
      Subscription current = subscription;
      if (current == null && Subscription.isStartedBy(arguments)) {
        current = new Subscription(connections.openPubSub(ByteArrayCodec.INSTANCE));
        subscription = current;
      }
      if (current != null && current.takes(arguments)) {
        current.send(arguments);
        return;
      }
      JedisCommand command =
          JedisCommand.of(arguments, logical() instanceof StatefulRedisClusterConnection);
      if (unsent.size() >= MOST_UNSENT_COMMANDS) {
        send(takeUnsent(), false);
      }
      unsent.add(command);
    } catch (RedisException e) {
      throw broken(e);
    }
  }

  /**
   * Jedis asks for the replies to MULTI and the queued commands before it sends EXEC, but looks at
   * them only after a failure. So they are fetched when they are first looked at, and a transaction
   * takes one round trip.
   */
  @Override
  public List<Object> getMany(int count) {
    if (count == 0
        || count != unsent.size()
        || !unread.isEmpty()
        || !unsent.get(0).is(Protocol.Command.MULTI)
        || unsent.get(0).promised
        || unsent.stream().anyMatch(command -> command.is(Protocol.Command.EXEC))) {
      return super.getMany(count);
    }
    requireUsable();
    List<JedisCommand> queued = List.copyOf(unsent);
    queued.forEach(command -> command.promised = true);
    return new AbstractList<>() {
      @Override
      @SuppressWarnings("NullAway") // A reply may be null.
      public Object get(int index) {
        JedisCommand command = queued.get(index);
        try {
          return replyTo(command);
        } catch (JedisDataException errorReply) {
          return errorReply;
        }
      }

      @Override
      public int size() {
        return count;
      }
    };
  }

  @Override
  protected void flush() {
    send(takeUnsent(), true);
  }

  private synchronized List<JedisCommand> takeUnsent() {
    List<JedisCommand> taken = unsent.isEmpty() ? List.of() : new ArrayList<>(unsent);
    unsent.clear();
    return taken;
  }

  private void send(List<JedisCommand> commands, boolean waits) {
    if (commands.isEmpty()) {
      return;
    }
    requireUsable();
    // An earlier interrupt would end a borrow, and so the clean-up in a caller's finally block.
    boolean interrupted = Thread.interrupted();
    try {
      if (commands.size() + unread.size() > MOST_SHARED_COMMANDS) {
        LogicalConnections.reserve(logical());
      }
      if (waits) {
        LogicalConnections.exchange(logical(), commands);
      } else {
        LogicalConnections.sendAhead(logical(), commands);
      }
      for (JedisCommand command : commands) {
        if (!command.promised) {
          unread.add(command);
        }
      }
    } catch (RedisException e) {
      throw broken(e);
    } finally {
      restore(interrupted);
    }
  }

  private static void restore(boolean interrupted) {
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  protected @Nullable Object readProtocolWithCheckingBroken() {
    requireUsable();
    JedisCommand next = unread.poll();
    Subscription current = subscription;
    try {
      if (next != null) {
        return replyTo(next);
      } else if (current != null) {
        return current.next();
      }
    } catch (RedisException e) {
      throw broken(e);
    }
    throw new JedisConnectionException("No command is waiting for its reply");
  }

  private @Nullable Object replyTo(JedisCommand command) {
    if (!command.isDone()) {
      requireUsable();
      flush();
    }
    try {
      return command.reply(logical());
    } catch (RedisException e) {
      throw broken(e);
    }
  }

  private StatefulConnection<byte[], byte[]> logical() {
    if (logical == null) {
      boolean interrupted = Thread.interrupted();
      try {
        logical = connections.open(ByteArrayCodec.INSTANCE, SHARING);
      } finally {
        restore(interrupted);
      }
    }
    return logical;
  }

  private void requireUsable() {
    if (closed) {
      throw new JedisConnectionException("Connection is closed: it has gone back to its pool");
    } else if (isBroken()) {
      throw new JedisConnectionException("Connection is broken: an earlier command failed");
    }
  }

  private JedisConnectionException broken(RedisException failure) {
    setBroken();
    return new JedisConnectionException(failure.getMessage(), failure);
  }

  @Override
  public void connect() {
    requireUsable();
  }

  @Override
  public boolean isConnected() {
    return !closed;
  }

  @Override
  public void setTimeoutInfinite() {}

  @Override
  public void rollbackTimeout() {}

  /** A pipeline that was never synced runs to its end first, as it does on Jedis's own pool. */
  @Override
  public void disconnect() {
    try {
      List<JedisCommand> rest = takeUnsent();
      if (!rest.isEmpty() && !closed && !isBroken()) {
        send(rest, true);
        while (!unread.isEmpty()) {
          skipReply();
        }
      }
    } finally {
      forceDisconnect();
    }
  }

  private void skipReply() {
    try {
      readProtocolWithCheckingBroken();
    } catch (JedisDataException errorReply) {
      // The caller has not asked for the replies, and an error is one of them.
    }
  }

  @Override
  public void forceDisconnect() {
    closed = true;
    Subscription current = subscription;
    if (current != null) {
      current.close();
    }
    if (logical != null) {
      logical.close();
    }
  }

  @Override
  public String toString() {
    return "Cistern Jedis connection";
  }
}
