package io.cistern.jedis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisException;
import io.lettuce.core.pubsub.RedisPubSubListener;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.commands.ProtocolCommand;

/**
 * Turns what a logical pub/sub connection reports into the replies that a {@code JedisPubSub}
 * reads. Any thread may send, and one thread reads.
 *
 * <p>A message waits for the reader to take the one before, so a slow reader falls behind in the
 * pool, within its limits. Other replies never wait, since an event loop may bring them.
 */
final class Subscription implements RedisPubSubListener<byte[], byte[]> {
  private static final int MESSAGES_AHEAD = 64;

  private record Reply(Object value, boolean message) {}

  private final StatefulRedisPubSubConnection<byte[], byte[]> connection;
  private final BlockingQueue<Reply> replies = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(MESSAGES_AHEAD);

  /** Whether the reader has been told of the end of the last subscription. */
  private volatile boolean ended;

  Subscription(StatefulRedisPubSubConnection<byte[], byte[]> connection) {
    this.connection = connection;
    connection.addListener(this);
  }

  static boolean isStartedBy(CommandArguments command) {
    ProtocolCommand name = command.getCommand();
    return name == Protocol.Command.SUBSCRIBE
        || name == Protocol.Command.PSUBSCRIBE
        || name == Protocol.Command.SSUBSCRIBE
        || name == Protocol.Command.MONITOR;
  }

  /**
   * Whether a command is for the subscription. After its end, the connection is an ordinary one.
   */
  boolean takes(CommandArguments command) {
    ended &= !isStartedBy(command);
    return !ended;
  }

  void send(CommandArguments arguments) {
    JedisCommand command = JedisCommand.of(arguments, false);
    var unused =
        command.whenComplete(
            (reply, failure) -> {
              if (failure != null || reply != null) {
                replies.add(new Reply(failure != null ? failure : reply, false));
              }
            });
    connection.dispatch(command);
  }

  Object next() {
    Reply reply;
    try {
      reply = replies.take();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    }
    if (reply.message()) {
      room.release();
    } else if (reply.value() instanceof RedisCommandExecutionException refusal) {
      throw ReplyOutput.exception(String.valueOf(refusal.getMessage()));
    } else if (reply.value() instanceof Throwable failure) {
      throw new RedisException(failure.getMessage(), failure);
    } else if (reply.value() instanceof List<?> parts) {
      ended = parts.get(parts.size() - 1).equals(0L);
    }
    return reply.value();
  }

  void close() {
    connection.removeListener(this);
    connection.close();
    replies.add(new Reply(new RedisException("Connection is closed"), false));
    room.release(MESSAGES_AHEAD);
  }

  @Override
  public void message(byte[] channel, byte[] message) {
    addMessage(List.of(Protocol.ResponseKeyword.MESSAGE.getRaw(), channel, message));
  }

  @Override
  public void message(byte[] pattern, byte[] channel, byte[] message) {
    addMessage(List.of(Protocol.ResponseKeyword.PMESSAGE.getRaw(), pattern, channel, message));
  }

  private void addMessage(List<byte[]> parts) {
    room.acquireUninterruptibly();
    replies.add(new Reply(parts, true));
  }

  @Override
  public void subscribed(byte[] channel, long count) {
    addChange(Protocol.ResponseKeyword.SUBSCRIBE, channel, count);
  }

  @Override
  public void psubscribed(byte[] pattern, long count) {
    addChange(Protocol.ResponseKeyword.PSUBSCRIBE, pattern, count);
  }

  @Override
  public void unsubscribed(byte[] channel, long count) {
    addChange(Protocol.ResponseKeyword.UNSUBSCRIBE, channel, count);
  }

  @Override
  public void punsubscribed(byte[] pattern, long count) {
    addChange(Protocol.ResponseKeyword.PUNSUBSCRIBE, pattern, count);
  }

  private void addChange(Protocol.ResponseKeyword change, byte[] name, long count) {
    replies.add(new Reply(List.of(change.getRaw(), name, count), false));
  }
}
