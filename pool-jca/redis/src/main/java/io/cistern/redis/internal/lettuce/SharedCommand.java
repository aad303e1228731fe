package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import io.netty.util.Timeout;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A command on the multiplexed connection for which no thread of Cistern's waits. It keeps its own
 * time, and reports its end exactly once. The wrapper also hides a reactive command's demand from
 * Lettuce, which would stop reading everybody's replies for one slow subscriber.
 */
public final class SharedCommand<K, V, T> extends CommandWrapper<K, V, T> {
  /** Hears how a command has ended. Any thread may call. */
  public interface Observer {
    void answered(@Nullable String error);

    /** The failure is null if the caller has cancelled the command. */
    void unanswered(@Nullable Throwable failure);
  }

  private final Observer observer;
  private final AtomicBoolean ended = new AtomicBoolean();
  private volatile @Nullable Timeout timeout;

  public SharedCommand(RedisCommand<K, V, T> command, Observer observer) {
    super(command);
    this.observer = observer;
  }

  /** Fails the command unless it ends within the time. Zero sets no limit. */
  public void limit(ClientResources resources, long nanos) {
    if (nanos > 0) {
      timeout =
          resources
              .timer()
              .newTimeout(
                  due ->
                      resources
                          .eventExecutorGroup()
                          .execute(() -> completeExceptionally(Futures.timeout(nanos))),
                  nanos,
                  TimeUnit.NANOSECONDS);
    }
  }

  @Override
  public void complete() {
    if (end()) {
      observer.answered(getOutput().getError());
    }
    super.complete();
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    if (end()) {
      observer.unanswered(failure);
    }
    return super.completeExceptionally(failure);
  }

  /** Only Lettuce cancels the wrapper, when the socket closes. A subscriber would hear nothing. */
  @Override
  public void cancel() {
    completeExceptionally(Futures.closed(null));
  }

  /** Lettuce asks before it writes, and silently drops a command whose future has ended. */
  @Override
  public boolean isDone() {
    boolean done = super.isDone();
    if (done && end()) {
      observer.unanswered(null);
    }
    return done;
  }

  private boolean end() {
    Timeout running = timeout;
    if (running != null) {
      running.cancel();
    }
    return ended.compareAndSet(false, true);
  }
}
