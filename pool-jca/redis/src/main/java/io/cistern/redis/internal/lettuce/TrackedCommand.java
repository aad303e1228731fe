package io.cistern.redis.internal.lettuce;

import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A borrower's command, which reports its fate to an observer. Lettuce calls {@link #complete} only
 * for a reply, so this wrapper, unlike the borrower's future, knows whether Redis has answered.
 */
public final class TrackedCommand<K, V, T> extends CommandWrapper<K, V, T> {
  final long timeoutNanos;

  private final CommandObserver observer;
  private final CommandEffect effect;
  private volatile boolean answered;
  private volatile @Nullable Throwable firstFailure;

  public TrackedCommand(
      RedisCommand<K, V, T> command, CommandEffect effect, CommandObserver observer) {
    super(command);
    this.observer = observer;
    this.effect = effect;
    timeoutNanos = observer.timeoutNanos();
    observer.commandSent(this);
    if (effect == CommandEffect.BLOCKS && command instanceof CompletableFuture<?> future) {
      Futures.then(future, (reply, failure) -> observer.abortIfBlockingCancelled());
    }
  }

  public CommandEffect effect() {
    return effect;
  }

  @Override
  public void complete() {
    if (!answered) {
      answered = true;
      CommandOutput<K, V, T> output = getOutput();
      // The observer hears first, so that a borrower who has its reply finds nothing unfinished.
      observer.commandAnswered(this, output == null ? null : output.getError());
    }
    super.complete();
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    Throwable first = firstFailure;
    if (!answered) {
      observer.commandAbandoned(failure);
      if (effect == CommandEffect.BLOCKS && first == null) {
        // The caller learns of a timeout only when Redis can no longer give the command an element.
        firstFailure = failure;
        Futures.then(observer.close(), (closed, unused) -> completeExceptionally(failure));
        return true;
      }
    }
    return super.completeExceptionally(first != null ? first : failure);
  }

  /** Lettuce asks before it writes, and silently drops a command whose future has ended. */
  @Override
  public boolean isDone() {
    boolean done = super.isDone();
    if (done && !answered) {
      observer.commandAbandoned(null);
    }
    return done;
  }

  @Override
  public void cancel() {
    if (!answered) {
      observer.commandAbandoned(null);
    }
    super.cancel();
    observer.abortIfBlockingCancelled();
  }
}
