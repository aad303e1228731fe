package io.cistern.redis.internal.lettuce;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisAsyncCommands;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.DefaultEndpoint;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import io.netty.channel.Channel;
import java.lang.System.Logger.Level;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The template's fast path onto a socket. Lettuce gives each command a task, a promise and a
 * buffer. Here all commands that have arrived since the event loop's last turn share one task, one
 * promise and one buffer. Lettuce still reads the replies, and fails the unanswered commands when
 * the socket closes.
 *
 * <ul>
 *   <li>A sender first adds its command and then makes sure that a drain is due. A drain clears
 *       {@code due} before it reads the queue. So no command is left behind.
 *   <li>Only the event loop drains, so the bytes and Lettuce's queue of unanswered commands have
 *       the same order.
 * </ul>
 */
public final class BatchingEndpoint extends DefaultEndpoint {
  private final Queue<RedisCommand<?, ?, ?>> outbox = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean due = new AtomicBoolean();
  private final Runnable drain = this::drain;
  private volatile @Nullable Route route;

  private record Route(
      Channel channel, ChunkedWriteBuffer bytes, Queue<RedisCommand<?, ?, ?>> unanswered) {}

  BatchingEndpoint(ClientOptions options, ClientResources resources) {
    super(options, resources);
  }

  /** Returns the endpoint of a plain connection to one server, and null for any other type. */
  public static @Nullable BatchingEndpoint of(StatefulConnection<?, ?> connection) {
    return connection instanceof ObservedNodeConnection<?, ?> node ? node.endpoint : null;
  }

  /** Returns Lettuce's async API, with each command going through {@link #send}. */
  public RedisClusterAsyncCommands<byte[], byte[]> commands(
      StatefulConnection<byte[], byte[]> connection) {
    return new Commands(connection);
  }

  private final class Commands extends AbstractRedisAsyncCommands<byte[], byte[]> {
    Commands(StatefulConnection<byte[], byte[]> connection) {
      super(connection, ByteArrayCodec.INSTANCE);
    }

    @Override
    public <T> AsyncCommand<byte[], byte[], T> dispatch(RedisCommand<byte[], byte[], T> command) {
      AsyncCommand<byte[], byte[], T> reply = new AsyncCommand<>(command);
      send(reply);
      return reply;
    }
  }

  @Override
  public void notifyChannelActive(Channel active) {
    route =
        new Route(
            active,
            new ChunkedWriteBuffer(active),
            active.pipeline().get(CommandHandler.class).getStack());
    super.notifyChannelActive(active);
  }

  /**
   * Sends a command whose encoding cannot fail, and which leaves the connection's state as it is.
   */
  public void send(RedisCommand<?, ?, ?> command) {
    outbox.add(command);
    if (!due.get()) {
      StackReserve.require();
      if (due.compareAndSet(false, true)) {
        try {
          onEventLoop(drain);
        } catch (Error e) {
          due.set(false);
          throw e;
        }
      }
    }
  }

  /** Sends commands in their order. Each must meet the conditions of {@link #send}. */
  public void sendAll(List<? extends RedisCommand<?, ?, ?>> commands) {
    StackReserve.require();
    Iterator<? extends RedisCommand<?, ?, ?>> rest = commands.iterator();
    onEventLoop(() -> write(() -> rest.hasNext() ? rest.next() : null));
  }

  private void onEventLoop(Runnable task) {
    try {
      requireNonNull(route).channel().eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run(); // The socket has closed with its loop, so the task only fails the commands.
    }
  }

  private void drain() {
    due.set(false);
    write(outbox::poll);
  }

  private void write(Supplier<@Nullable RedisCommand<?, ?, ?>> commands) {
    Route to = requireNonNull(route);
    RedisCommand<?, ?, ?> command = commands.get();
    try {
      for (; command != null && to.channel().isOpen(); command = commands.get()) {
        if (!command.isDone()) {
          to.unanswered().add(command);
          command.encode(to.bytes());
        }
      }
      if (to.channel().isOpen()) {
        to.bytes().send();
      }
    } catch (RuntimeException | Error outOfMemory) {
      Futures.forget(to.channel().close());
      LOG.log(Level.WARNING, "Redis commands could not be written", outOfMemory);
      command = commands.get(); // The current command fails with the unanswered commands.
    }
    for (; command != null; command = commands.get()) {
      command.completeExceptionally(
          new RedisException("Connection is closed; the command was not sent"));
    }
  }
}
