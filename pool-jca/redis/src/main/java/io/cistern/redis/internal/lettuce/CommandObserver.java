package io.cistern.redis.internal.lettuce;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Hears what becomes of each {@link TrackedCommand}. Any thread may call, so none may block. */
public interface CommandObserver {
  /** Returns the time limit for a command that is sent now. */
  long timeoutNanos();

  void commandSent(TrackedCommand<?, ?, ?> command);

  /** Redis has answered. This is called once, before the command's future completes. */
  void commandAnswered(TrackedCommand<?, ?, ?> command, @Nullable String error);

  /** A command has ended without an answer. This may be called several times for one command. */
  void commandAbandoned(@Nullable Throwable failure);

  /** A caller may have cancelled a command that waits at the server. */
  void abortIfBlockingCancelled();

  /** Closes the command's connection. Only that ends a command that waits at the server. */
  CompletableFuture<Void> close();
}
