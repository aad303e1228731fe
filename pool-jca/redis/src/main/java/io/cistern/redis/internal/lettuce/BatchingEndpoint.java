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
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.DefaultEndpoint;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.lang.System.Logger.Level;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The template's fast path onto a socket. Lettuce gives each command a task, a promise and a
 * buffer. Here all commands that have arrived since the event loop's last turn share one task, one
 * promise and one buffer. Lettuce still reads the replies, and fails the unanswered commands when
 * the socket closes. A few callers who wait for their replies may skip the event loop altogether,
 * through {@link DirectIo}.
 *
 * <ul>
 *   <li>A sender first adds its command and then makes sure that a drain is due. A drain clears
 *       {@code due} before it reads the queue. So no command is left behind.
 *   <li>Only the event loop drains, so the bytes and Lettuce's queue of unanswered commands have
 *       the same order.
 * </ul>
 */
public final class BatchingEndpoint extends DefaultEndpoint {
  /** Holds commands, and lists of commands between which no other may come. */
  private final Queue<Object> outbox = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean due = new AtomicBoolean();
  private final Runnable drain = this::drain;
  private volatile @Nullable Route route;
  private volatile @Nullable DirectIo direct;

  /** How many callers were yielding to each other since the last drain, or zero. */
  private volatile int crowd;

  /** A command that the event loop writes ahead of any other. */
  private volatile @Nullable RedisCommand<?, ?, ?> first;

  /** The rest of the list that the event loop has last taken from the outbox. */
  private Iterator<?> listed = Collections.emptyIterator();

  private record Route(
      Channel channel, ChunkedWriteBuffer bytes, Queue<RedisCommand<?, ?, ?>> unanswered) {}

  BatchingEndpoint(ClientOptions options, ClientResources resources) {
    super(options, resources);
  }

  /** Returns the endpoint of a plain connection to one server, and null for any other type. */
  public static @Nullable BatchingEndpoint of(StatefulConnection<?, ?> connection) {
    return connection instanceof ObservedNodeConnection<?, ?> node ? node.endpoint : null;
  }

  /**
   * Shows a borrower's commands to the observer of a connection that has such an endpoint, and
   * returns the commands to send in their place.
   */
  @SuppressWarnings("unchecked") // Each command brings its own codec.
  public static List<RedisCommand<?, ?, ?>> admit(
      StatefulConnection<?, ?> connection, List<? extends RedisCommand<?, ?, ?>> commands) {
    SocketObserver observer = ((ObservedNodeConnection<?, ?>) connection).observer;
    return List.copyOf(observer.admitAll((List<RedisCommand<Object, Object, ?>>) commands));
  }

  /** Returns Lettuce's async API, with each command going through {@link #send}. */
  public RedisClusterAsyncCommands<byte[], byte[]> commands(
      StatefulConnection<byte[], byte[]> connection) {
    return new Commands(connection, this::send);
  }

  /** Returns Lettuce's async API, with each command going through {@link #exchange}. */
  public RedisClusterAsyncCommands<byte[], byte[]> exchangingCommands(
      StatefulConnection<byte[], byte[]> connection, long nanos) {
    return new Commands(connection, command -> exchange(List.of(command), nanos));
  }

  private static final class Commands extends AbstractRedisAsyncCommands<byte[], byte[]> {
    private final Consumer<RedisCommand<?, ?, ?>> sender;

    Commands(
        StatefulConnection<byte[], byte[]> connection, Consumer<RedisCommand<?, ?, ?>> sender) {
      super(connection, ByteArrayCodec.INSTANCE);
      this.sender = sender;
    }

    @Override
    public <T> AsyncCommand<byte[], byte[], T> dispatch(RedisCommand<byte[], byte[], T> command) {
      AsyncCommand<byte[], byte[], T> reply = new AsyncCommand<>(command);
      sender.accept(reply);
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
    direct = DirectIo.install(active, outbox);
    String lettuce = active.pipeline().context(CommandHandler.class).name();
    active.pipeline().addAfter(lettuce, null, new BeforeLettuceWrites());
    super.notifyChannelActive(active);
  }

  @Override
  public <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
    preferEventLoop();
    return super.write(command);
  }

  @Override
  public <K, V> Collection<RedisCommand<K, V, ?>> write(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    preferEventLoop();
    return super.write(commands);
  }

  private void preferEventLoop() {
    DirectIo io = direct;
    if (io != null) {
      io.endRun();
    }
  }

  /** Returns false if the server has hung up, and the event loop cannot know that yet. */
  public boolean isAlive() {
    DirectIo io = direct;
    return io == null || io.isAlive();
  }

  /**
   * Sends commands as {@link #sendTogether} does, for a caller who is not one of a crowd and waits
   * for the replies next. The call may itself wait for them, for up to the given time.
   */
  public void exchange(List<? extends RedisCommand<?, ?, ?>> commands, long nanos) {
    DirectIo io = direct;
    if (io == null) {
      enqueue(commands);
    } else if (!io.exchange(commands, nanos)) {
      requestDrain();
    }
  }

  /** Sends a few commands with no other in between. They join the other callers' batch. */
  public void sendTogether(List<? extends RedisCommand<?, ?, ?>> commands) {
    preferEventLoop();
    enqueue(commands);
  }

  /**
   * Returns an EXEC that may go over a shared socket. Redis ends a transaction even when it refuses
   * EXEC, unless it does not know that command. Other callers' commands would then only be queued.
   */
  public <K, V, T> RedisCommand<K, V, T> guarded(RedisCommand<K, V, T> exec) {
    return new CommandWrapper<>(exec) {
      @Override
      public void complete() {
        String error = getOutput().getError();
        if (error != null && !error.startsWith("EXECABORT") && !error.contains("without MULTI")) {
          abandonSocket(new RedisException("Connection is closed: EXEC failed with " + error));
        }
        super.complete();
      }
    };
  }

  /** Only the thread that is parsing replies may call. */
  private void abandonSocket(RedisException reason) {
    Route to = requireNonNull(route);
    DirectIo io = direct;
    if (io != null) {
      io.stop();
    }
    List.copyOf(to.unanswered()).forEach(command -> command.completeExceptionally(reason));
    Futures.forget(to.channel().close());
  }

  /**
   * Sends a command whose encoding cannot fail, and which leaves the connection's state as it is.
   */
  public void send(RedisCommand<?, ?, ?> command) {
    preferEventLoop();
    enqueue(command);
  }

  private void enqueue(Object commands) {
    outbox.add(commands);
    requestDrain();
  }

  private void requestDrain() {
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
    preferEventLoop();
    Iterator<? extends RedisCommand<?, ?, ?>> rest = commands.iterator();
    onEventLoop(() -> writeAll(() -> rest.hasNext() ? rest.next() : null));
  }

  /**
   * Sends a command on an idle socket, ahead of all that follow. Lettuce writes a command at once
   * if the event loop itself sends it, so that command would pass a mere task.
   */
  public void sendFirst(RedisCommand<?, ?, ?> command) {
    first = command;
    sendAll(List.of());
  }

  private final class BeforeLettuceWrites extends ChannelOutboundHandlerAdapter {
    @Override
    public void write(ChannelHandlerContext context, Object command, ChannelPromise promise) {
      if (first != null) {
        writeAll(() -> null);
      }
      takeSocketBack();
      Futures.forget(context.write(command, promise));
    }
  }

  private void takeSocketBack() {
    DirectIo io = direct;
    if (io != null) {
      io.endLoan();
    }
  }

  private void onEventLoop(Runnable task) {
    try {
      requireNonNull(route).channel().eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run(); // The socket has closed with its loop, so the task only fails the commands.
    }
  }

  /** Says that callers are yielding to each other, so that more commands are about to come. */
  public void expectMoreCommands(int callers) {
    if (crowd == 0) {
      crowd = callers;
    }
  }

  private void drain() {
    if (crowd > 0) {
      // The system runs a thread that has just woken ahead of the others. Without this yield, the
      // event loop would write a crowd's commands about three at a time.
      Yields.tryYield(crowd);
      crowd = 0;
    }
    due.set(false);
    if (!outbox.isEmpty()) {
      writeAll(this::nextInOutbox);
    }
  }

  private @Nullable RedisCommand<?, ?, ?> nextInOutbox() {
    Object next = listed.hasNext() ? listed.next() : outbox.poll();
    if (next instanceof List<?> list) {
      listed = list.iterator();
      next = listed.next();
    } else if (next == null) {
      listed = Collections.emptyIterator();
    }
    return (RedisCommand<?, ?, ?>) next;
  }

  private void writeAll(Supplier<@Nullable RedisCommand<?, ?, ?>> commands) {
    takeSocketBack();
    Route to = requireNonNull(route);
    RedisCommand<?, ?, ?> command = first;
    if (command != null) {
      first = null;
    } else {
      command = commands.get();
    }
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
