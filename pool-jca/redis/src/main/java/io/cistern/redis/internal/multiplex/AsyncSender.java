package io.cistern.redis.internal.multiplex;

import io.cistern.internal.runtime.Deadline;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands over the multiplexed connection without making their callers wait for it.
 *
 * <ul>
 *   <li>While a tenant's connection is being borrowed, the tenant's commands gather in a backlog.
 *       One worker borrows for them all, and sends them in their order.
 *   <li>A command leaves the backlog only after it has been sent, and no command passes a backlog.
 *       So a thread's commands keep their order.
 *   <li>A backlog is changed only under the map's lock for its entry, and is never empty.
 * </ul>
 */
public final class AsyncSender {
  private record Entry(RedisCommand<?, ?, ?> command, ClusterTarget target, Deadline deadline) {}

  private final PoolContext context;
  private final Multiplexer multiplexer;
  private final Map<String, Queue<Entry>> backlogs = new ConcurrentHashMap<>();

  public AsyncSender(PoolContext context, Multiplexer multiplexer) {
    this.context = context;
    this.multiplexer = multiplexer;
  }

  /**
   * Sends a command that leaves the connection's state as it is.
   *
   * @throws RedisException if {@code maxQueuedCommands} are unanswered already
   */
  public void send(@Nullable String tenant, RedisCommand<?, ?, ?> command, ClusterTarget target) {
    String name = Multiplexer.nameOf(tenant);
    MultiplexedConnection ready = backlogs.containsKey(name) ? null : multiplexer.tryEnter(tenant);
    if (ready != null) {
      ready.send(command, target);
    } else {
      enqueue(tenant, new Entry(command, target, multiplexer.deadline()));
    }
  }

  /** Lets other callers join the batch before this thread waits for its reply. */
  public void beforeWait(@Nullable String tenant, Future<?> reply) {
    MultiplexedConnection current = multiplexer.current(tenant);
    if (current != null) {
      current.yieldToOtherCallers(reply);
    }
  }

  private void enqueue(@Nullable String tenant, Entry entry) {
    StackReserve.require(); // A backlog without a worker would hold its commands forever.
    Queue<Entry> fresh = new ArrayDeque<>();
    Queue<Entry> used =
        backlogs.compute(
            Multiplexer.nameOf(tenant),
            (name, known) -> {
              Queue<Entry> backlog = known != null ? known : fresh;
              if (backlog.size() >= context.settings().maxQueuedCommands()) {
                throw MultiplexedConnection.tooManyCommands(context, backlog.size());
              }
              backlog.add(entry);
              return backlog;
            });
    if (used == fresh) {
      context.onWorker(() -> drain(tenant, entry));
    }
  }

  private void drain(@Nullable String tenant, Entry first) {
    Throwable lastFailure = null;
    for (Entry entry = first; entry != null; entry = next(Multiplexer.nameOf(tenant))) {
      if (lastFailure != null && entry.deadline().hasPassed()) {
        entry.command().completeExceptionally(lastFailure);
      } else if (!entry.command().isDone()) {
        try {
          multiplexer.enter(tenant, entry.deadline()).send(entry.command(), entry.target());
          lastFailure = null;
        } catch (RuntimeException | Error e) {
          lastFailure = e;
          entry.command().completeExceptionally(e);
        }
      }
    }
  }

  /** Removes the command that has been dealt with, and returns the next one. */
  private @Nullable Entry next(String name) {
    AtomicReference<@Nullable Entry> next = new AtomicReference<>();
    backlogs.computeIfPresent(
        name,
        (same, backlog) -> {
          backlog.remove();
          next.set(backlog.peek());
          return backlog.isEmpty() ? null : backlog;
        });
    return next.get();
  }
}
