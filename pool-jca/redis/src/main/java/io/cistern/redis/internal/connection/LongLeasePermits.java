package io.cistern.redis.internal.connection;

import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.WhenExhausted;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Keeps subscriptions and the template's blocking commands from taking the pool's last connection,
 * for which every other command would then wait.
 *
 * <p>Together the two purposes hold fewer than {@code maxTotal} permits. In a pool of one or two
 * connections each purpose has one permit, so that the pool can still subscribe and block. The
 * monitor guards the counts and the requests, which wait in their order of arrival.
 */
public final class LongLeasePermits {
  /** What a connection is held for. */
  public enum Purpose {
    SUBSCRIPTIONS,
    BLOCKING_COMMAND
  }

  private final PoolContext context;
  private final Map<CompletableFuture<Purpose>, Purpose> waiting = new LinkedHashMap<>();
  private int subscriptions;
  private int blockingCommands;

  public LongLeasePermits(PoolContext context) {
    this.context = context;
  }

  /** Takes a permit, which the caller must {@link #release}. */
  public void acquire(Purpose purpose, Deadline deadline) {
    StackReserve.require(); // The caller then has the stack to release the permit.
    CompletableFuture<Purpose> permit = request(purpose);
    try {
      permit.get(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException | ExecutionException e) {
      permit.completeExceptionally(refusal());
      if (permit.isCompletedExceptionally()) {
        throw refusal();
      }
    } catch (InterruptedException e) {
      if (!permit.cancel(false) && !permit.isCompletedExceptionally()) {
        release(purpose);
      }
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    }
  }

  /** Takes a permit in turn with {@link #acquire}. Cancelling the future ends the wait. */
  public CompletableFuture<Purpose> acquireAsync(Purpose purpose, Deadline deadline) {
    CompletableFuture<Purpose> permit = request(purpose);
    if (!permit.isDone()) {
      Future<?> alarm =
          context
              .resources()
              .scheduler()
              .schedule(
                  () -> permit.completeExceptionally(refusal()),
                  deadline.nanosLeft(),
                  TimeUnit.NANOSECONDS);
      Futures.then(permit, (granted, failure) -> alarm.cancel(false));
    }
    return permit;
  }

  public void release(Purpose purpose) {
    List<Runnable> answers = new ArrayList<>();
    synchronized (this) {
      count(purpose, -1);
      waiting.entrySet().removeIf(next -> decide(next.getKey(), next.getValue(), answers));
    }
    answers.forEach(Runnable::run);
  }

  private CompletableFuture<Purpose> request(Purpose purpose) {
    CompletableFuture<Purpose> permit = new CompletableFuture<>();
    List<Runnable> answers = new ArrayList<>();
    synchronized (this) {
      if (!decide(permit, purpose, answers)) {
        waiting.put(permit, purpose);
        Futures.then(permit, (granted, failure) -> forget(permit));
      }
    }
    answers.forEach(Runnable::run);
    return permit;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A request equals only itself.
  private synchronized void forget(CompletableFuture<Purpose> permit) {
    var unused = waiting.remove(permit);
  }

  /** Adds the answer to a request, to be given outside the monitor, unless it must wait. */
  private boolean decide(
      CompletableFuture<Purpose> permit, Purpose purpose, List<Runnable> answers) {
    if (isAvailable(purpose)) {
      count(purpose, 1);
      return answers.add(() -> Futures.offer(permit, purpose, this::release));
    }
    return !isWorthWaiting() && answers.add(() -> permit.completeExceptionally(refusal()));
  }

  private synchronized RedisConnectionException refusal() {
    return new RedisConnectionException(
        ("%s keeps its last connection for other commands, and holds %d for subscriptions"
                + " and %d for blocking commands: raise maxTotal")
            .formatted(Texts.nameOf(context.name()), subscriptions, blockingCommands));
  }

  private void count(Purpose purpose, int change) {
    if (purpose == Purpose.SUBSCRIPTIONS) {
      subscriptions += change;
    } else {
      blockingCommands += change;
    }
  }

  private boolean isAvailable(Purpose purpose) {
    PoolSettings settings = context.live();
    int held = purpose == Purpose.SUBSCRIPTIONS ? subscriptions : blockingCommands;
    return (held == 0 && settings.maxTotal() <= 2)
        || settings.maxTotal() < 0
        || settings.whenExhaustedAction() == WhenExhausted.GROW
        || subscriptions + blockingCommands < settings.maxTotal() - 1;
  }

  /** A blocking command ends by itself, whereas a subscription may last as long as the pool. */
  private boolean isWorthWaiting() {
    PoolSettings settings = context.live();
    return blockingCommands > 0
        && settings.maxWaitMillis() != 0
        && settings.whenExhaustedAction() == WhenExhausted.BLOCK;
  }
}
