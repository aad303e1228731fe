package io.cistern.redis.internal.lettuce;

import static io.cistern.internal.text.Log.LOG;

import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets a few callers who wait for their replies write and read a socket on their own threads, which
 * saves two of a round trip's four wake-ups. The event loop lends the socket after a run of such
 * calls. It takes the socket back for any other write, and when a caller gives up or none comes.
 *
 * <ul>
 *   <li>Callers use Lettuce's own queue of unanswered commands and its parser. So the event loop
 *       can take over at any byte, and it alone fails the commands of a closed socket.
 *   <li>During a loan the monitor guards that queue, the parser and the {@link Loan}, and the event
 *       loop touches none of them before it has ended the loan. Nobody waits inside the monitor.
 *   <li>Waiters stand in the order of their replies. The first reads for all, and wakes the others.
 *   <li>No command passes one that its thread gave to the event loop. Such a command is still in
 *       the outbox, or has set {@code run} to zero, or has ended the loan.
 * </ul>
 */
final class DirectIo extends ChannelDuplexHandler {
  /** A loan costs a selector, so it is made only after so many suitable calls in a row. */
  private static final int CALLS_BEFORE_LOAN = 32;

  private static final int MOST_YIELDS = 16;
  private static final int MOST_COMMANDS = 256;
  private static final int WRITE_BYTES = 16 * 1024;
  private static final int READ_BYTES = 64 * 1024;
  private static final long UNUSED_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** An event loop would take about this long to notice that the server has hung up. */
  private static final long FRESH_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

  private static final ThreadLocal<@Nullable Boolean> PARSING = new ThreadLocal<>();

  private final Channel channel;
  private final SocketChannel socket;
  private final ChannelHandlerContext lettuce;
  private final CommandHandler parser;
  private final Queue<Object> outbox;
  private final AtomicInteger run = new AtomicInteger();
  private volatile @Nullable Loan loan;

  private record Waiter(Thread thread, RedisCommand<?, ?, ?> last) {}

  private static final class Loan {
    final Selector selector;
    final ByteBuf in;
    final ByteBuf out;
    final Queue<Waiter> waiters = new ArrayDeque<>();
    volatile @Nullable Waiter reader;
    volatile long lastUsed = System.nanoTime();

    /** Whether callers must leave the socket alone, since the event loop is to take it back. */
    volatile boolean ending;

    /** Whether the socket has closed, or may have lost bytes. */
    volatile boolean failed;

    Loan(Selector selector, ByteBuf in, ByteBuf out) {
      this.selector = selector;
      this.in = in;
      this.out = out;
    }
  }

  private DirectIo(NioSocketChannel channel, Queue<Object> outbox) {
    this.channel = channel;
    this.outbox = outbox;
    socket = (SocketChannel) channel.unsafe().ch();
    lettuce = channel.pipeline().context(CommandHandler.class);
    parser = (CommandHandler) lettuce.handler();
  }

  /** Returns null for TLS and for native transports, which only an event loop can drive. */
  static @Nullable DirectIo install(Channel channel, Queue<Object> outbox) {
    if (!(channel instanceof NioSocketChannel nio)
        || channel.pipeline().get(SslHandler.class) != null) {
      return null;
    }
    DirectIo direct = new DirectIo(nio, outbox);
    channel.pipeline().addAfter(direct.lettuce.name(), null, direct);
    Futures.forget(channel.closeFuture().addListener(closed -> direct.endLoan()));
    return direct;
  }

  /** Whether this thread is handing out replies, and so runs what was chained to their futures. */
  static boolean isParsing() {
    return PARSING.get() != null;
  }

  /** Notes a command that goes to the event loop whether or not the socket is lent. */
  void endRun() {
    if (run.get() != 0) {
      run.set(0);
    }
  }

  /**
   * Sends the commands and reads their replies, or puts them in the outbox and returns false. After
   * an interrupt, a failure or the given time (zero is no limit), the event loop reads the rest.
   */
  boolean exchange(List<? extends RedisCommand<?, ?, ?>> commands, long nanos) {
    Thread thread = Thread.currentThread();
    if (commands.size() > MOST_COMMANDS || isVirtual(thread)) {
      endRun();
    }
    if (run.get() < CALLS_BEFORE_LOAN) {
      run.incrementAndGet();
      outbox.add(commands);
      return false;
    }
    StackReserve.require();
    Waiter me = new Waiter(thread, commands.get(commands.size() - 1));
    Loan current = write(commands, me);
    if (current == null) {
      return false;
    }
    try {
      await(current, me, nanos > 0 ? nanos : Long.MAX_VALUE);
    } catch (ClosedSelectorException loanEnded) {
      // The event loop reads the rest.
    } catch (IOException e) {
      fail(current, e);
    } finally {
      leave(current, me);
    }
    return true;
  }

  /** A virtual thread in a selector would hold its carrier, and gains nothing by it. */
  private static boolean isVirtual(Thread thread) {
    return thread.getClass().getName().equals("java.lang.VirtualThread");
  }

  /** Returns null if the commands have gone to the outbox, which then holds off a new loan. */
  private synchronized @Nullable Loan write(
      List<? extends RedisCommand<?, ?, ?>> commands, Waiter me) {
    Loan current = loan;
    if (current == null || current.ending || !outbox.isEmpty() || !encode(commands, current.out)) {
      outbox.add(commands);
      return null;
    }
    try {
      parser.getStack().addAll(commands);
      current.waiters.add(me);
      if (current.reader == null) {
        current.reader = me;
      }
      current.out.readBytes(socket, current.out.readableBytes());
      if (current.out.isReadable()) {
        giveBack(current); // The event loop writes the rest.
      }
    } catch (IOException | RuntimeException | Error e) {
      current.failed = true; // A store needs no stack.
      fail(current, e);
    }
    return current;
  }

  /** Leaves large and cancelled commands to the event loop. */
  private boolean encode(List<? extends RedisCommand<?, ?, ?>> commands, ByteBuf out) {
    out.clear();
    boolean whole = false;
    try {
      for (RedisCommand<?, ?, ?> command : commands) {
        if (command.isDone()) {
          return false;
        }
        command.encode(out);
      }
      whole = true;
    } catch (IndexOutOfBoundsException tooLarge) {
      endRun();
    } finally {
      if (!whole) {
        out.clear();
      }
    }
    return whole;
  }

  private void await(Loan current, Waiter me, long nanos) throws IOException {
    long start = System.nanoTime();
    // The reader is often about to hand out the reply, which then takes no wake-up.
    for (int i = 0; i < MOST_YIELDS && !me.last().isDone() && !isReader(current, me); i++) {
      if (!Yields.tryYield(1)) {
        break;
      }
    }
    for (long left = nanos;
        left > 0 && !me.last().isDone() && !current.ending && !me.thread().isInterrupted();
        left = nanos - (System.nanoTime() - start)) {
      if (!isReader(current, me)) {
        LockSupport.parkNanos(this, left);
      } else if (current.selector.select(key -> {}, TimeUnit.NANOSECONDS.toMillis(left) + 1) > 0) {
        read(current);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Each call has a waiter of its own.
  private static boolean isReader(Loan current, Waiter waiter) {
    return current.reader == waiter;
  }

  private synchronized void read(Loan current) {
    if (current.ending) {
      return;
    }
    Boolean outer = PARSING.get(); // A callback may look at another socket.
    try {
      PARSING.set(true);
      int count = current.in.clear().writeBytes(socket, READ_BYTES);
      if (count > 0) {
        parser.channelRead(lettuce, current.in.retain());
      }
      if (count < 0 || current.in.isReadable()) {
        fail(current, null);
      }
    } catch (Exception | Error e) {
      current.failed = true; // A store needs no stack.
      fail(current, e);
    } finally {
      PARSING.set(outer);
    }
  }

  private void leave(Loan current, Waiter me) {
    if (!me.last().isDone()) {
      giveBack(current);
    } else if (isReader(current, me)) {
      for (Waiter other : passOn(current)) {
        LockSupport.unpark(other.thread());
      }
    }
  }

  /** Takes the reader off the queue, and returns the next reader and those who have their reply. */
  private synchronized List<Waiter> passOn(Loan current) {
    current.lastUsed = System.nanoTime();
    current.reader = null;
    current.waiters.poll();
    List<Waiter> toWake = current.waiters.isEmpty() ? List.of() : new ArrayList<>();
    while (!current.waiters.isEmpty() && current.reader == null) {
      Waiter next = current.waiters.element();
      toWake.add(next);
      if (next.last().isDone()) {
        current.waiters.remove();
      } else {
        current.reader = next;
      }
    }
    if (current.reader == null && !current.ending && !parser.getStack().isEmpty()) {
      giveBack(current); // A command was cancelled, and its reply is still to come.
    }
    return toWake;
  }

  /** Returns false if the server has hung up while nobody was reading the socket. */
  boolean isAlive() {
    Loan current = loan;
    if (current == null) {
      return true;
    } else if (current.reader == null && System.nanoTime() - current.lastUsed > FRESH_NANOS) {
      StackReserve.require();
      readIfUnread(current);
    }
    return !current.failed;
  }

  private synchronized void readIfUnread(Loan current) {
    if (current.reader == null) {
      read(current);
    }
  }

  /** Keeps callers from writing to a socket that is about to be closed. */
  void stop() {
    Loan current = loan;
    if (current != null) {
      fail(current, null);
    }
  }

  private void fail(Loan current, @Nullable Throwable cause) {
    current.failed = true;
    giveBack(current);
    if (cause != null) {
      Level level = cause instanceof IOException ? Level.DEBUG : Level.WARNING;
      LOG.log(level, "A Redis socket closes after a failure", cause);
    }
  }

  private void giveBack(Loan current) {
    if (!current.ending) {
      current.ending = true;
      try {
        channel.eventLoop().execute(() -> endIfCurrent(current));
      } catch (RejectedExecutionException stopped) {
        // The socket has closed with its loop, which has ended the loan.
      }
    }
  }

  // Only the event loop runs the methods below.

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (isWanted()) {
      context.executor().execute(this::lend);
    }
    context.fireChannelReadComplete();
  }

  private boolean isWanted() {
    return run.get() >= CALLS_BEFORE_LOAN
        && loan == null
        && outbox.isEmpty()
        && parser.getStack().isEmpty();
  }

  private synchronized void lend() {
    if (!isWanted() || !channel.isActive()) {
      return;
    }
    Loan made;
    try {
      Selector selector = Selector.open();
      made = new Loan(selector, buffer(READ_BYTES), buffer(WRITE_BYTES));
      loan = made;
      socket.register(selector, SelectionKey.OP_READ);
    } catch (IOException noDescriptors) {
      endRun();
      endLoan();
      return;
    }
    // Lettuce's parser would switch reading on again. So it stays on, and read() holds it back.
    channel.config().setAutoRead(false).setAutoRead(true);
    endWhenUnused(made);
  }

  private ByteBuf buffer(int bytes) {
    return channel.alloc().directBuffer(bytes, bytes);
  }

  private void endWhenUnused(Loan current) {
    if (current.ending || current.failed || System.nanoTime() - current.lastUsed > UNUSED_NANOS) {
      endIfCurrent(current);
    } else {
      var unused =
          channel
              .eventLoop()
              .schedule(() -> endWhenUnused(current), UNUSED_NANOS, TimeUnit.NANOSECONDS);
    }
  }

  @Override
  public void read(ChannelHandlerContext context) {
    if (loan == null) {
      context.read();
    }
  }

  private void endIfCurrent(Loan current) {
    if (loan == current) {
      endLoan();
    }
  }

  /** Takes the socket back if it is lent. The event loop calls this before it writes. */
  void endLoan() {
    Loan current = loan;
    if (current == null) {
      return;
    }
    synchronized (this) {
      current.ending = true;
      loan = null;
      current.waiters.forEach(waiter -> LockSupport.unpark(waiter.thread()));
    }
    endRun();
    current.in.release();
    try {
      current.selector.close();
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "A selector could not be closed", e);
    }
    if (current.out.isReadable() && !current.failed) {
      Futures.forget(
          channel
              .pipeline()
              .context(CommandEncoder.class)
              .writeAndFlush(current.out)
              .addListener(ChannelFutureListener.CLOSE_ON_FAILURE));
    } else {
      current.out.release();
    }
    if (current.failed) {
      Futures.forget(channel.close());
    } else {
      channel.read();
    }
  }
}
