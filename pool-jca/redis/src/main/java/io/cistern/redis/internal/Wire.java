package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisException;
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
 * The template's short way onto a socket. Lettuce gives each command a task, a promise and a
 * buffer; here all that has arrived since the event loop's last turn shares one of each. Lettuce
 * still reads the replies, and fails what is unanswered when the socket closes.
 *
 * <p>Whoever adds a command then sees to it that a drain is due, and a drain clears {@code due}
 * before it looks, so no command is left behind. Only the event loop drains, which keeps the order
 * of the bytes and that of Lettuce's queue of unanswered commands the same.
 */
final class Wire extends DefaultEndpoint {
  private final Queue<RedisCommand<?, ?, ?>> outbox = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean due = new AtomicBoolean();
  private final Runnable drain = this::drain;
  private volatile @Nullable Route route;

  private record Route(Channel channel, Outlet bytes, Queue<RedisCommand<?, ?, ?>> unanswered) {}

  Wire(ClientOptions options, ClientResources resources) {
    super(options, resources);
  }

  @Override
  public void notifyChannelActive(Channel active) {
    route =
        new Route(
            active, new Outlet(active), active.pipeline().get(CommandHandler.class).getStack());
    super.notifyChannelActive(active);
  }

  /** Sends a command whose encoding cannot fail, and which changes nothing in the session. */
  void send(RedisCommand<?, ?, ?> command) {
    outbox.add(command);
    if (!due.get() && due.compareAndSet(false, true)) {
      onEventLoop(drain);
    }
  }

  /** Sends such commands in their order. */
  void sendAll(List<? extends RedisCommand<?, ?, ?>> commands) {
    Iterator<? extends RedisCommand<?, ?, ?>> rest = commands.iterator();
    onEventLoop(() -> write(() -> rest.hasNext() ? rest.next() : null));
  }

  private void onEventLoop(Runnable task) {
    try {
      requireNonNull(route).channel().eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run(); // The socket has closed with its loop, so this only fails the commands.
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
      LOG.log(Level.WARNING, "Redis commands could not be written", outOfMemory);
      Futures.forget(to.channel().close());
      command = commands.get(); // This one fails with the others that are unanswered.
    }
    for (; command != null; command = commands.get()) {
      command.completeExceptionally(
          new RedisException("Connection is closed; the command was not sent"));
    }
  }
}
