package io.cistern.redis.internal;

import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A borrower's command on its way. Lettuce calls {@link #complete} only for a reply, so, unlike the
 * borrower's future, this knows whether the server has answered.
 */
final class Tracked<K, V, T> extends CommandWrapper<K, V, T> {
  final long timeoutNanos;
  private final Link link;
  private final Effect effect;
  private volatile boolean answered;
  private volatile @Nullable Throwable firstFailure;

  Tracked(RedisCommand<K, V, T> command, Link link, Effect effect) {
    super(command);
    this.link = link;
    this.effect = effect;
    timeoutNanos = link.timeoutNanos;
    link.enter();
    if (effect == Effect.BLOCKS) {
      link.blockingBegan(this);
      if (command instanceof CompletableFuture<?> future) {
        Futures.then(future, (reply, failure) -> link.abortIfBlockingCancelled());
      }
    }
  }

  @Override
  public void complete() {
    if (!answered) {
      answered = true;
      CommandOutput<K, V, T> output = getOutput();
      if (output != null && output.hasError()) {
        link.noteError(output.getError());
        if (effect.changesSession()) {
          // What a refused DISCARD, EXEC or SELECT leaves behind is anybody's guess.
          link.spoil();
        }
      }
      if (effect == Effect.BLOCKS) {
        link.blockingEnded(this);
      }
      // First, so that a borrower who has its reply finds the connection quiet.
      link.exit();
    }
    super.complete();
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    Throwable first = firstFailure;
    if (!answered) {
      link.noteFailure(failure);
      link.spoil();
      if (effect == Effect.BLOCKS && first == null) {
        // The caller learns of a timeout only once the server can hand it no element any more.
        firstFailure = failure;
        Futures.then(link.close(), (closed, unused) -> completeExceptionally(failure));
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
      link.spoil();
    }
    return done;
  }

  @Override
  public void cancel() {
    if (!answered) {
      link.spoil();
    }
    super.cancel();
    link.abortIfBlockingCancelled();
  }
}
