package io.cistern.redis.internal.logical;

import io.cistern.redis.internal.lettuce.CommandEffect;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Holds a transaction's commands back, so that they and its EXEC take one write. Once Redis has
 * accepted MULTI, Lettuce completes none of them before EXEC, so no caller can be waiting for one.
 * The owner's monitor guards the fields.
 */
final class QueuedCommands {
  private static final int MOST_HELD = 256;

  private List<RedisCommand<?, ?, ?>> held = List.of();

  /** The reply to the MULTI of the open transaction, if Lettuce knows of that transaction. */
  private @Nullable CompletableFuture<?> multi;

  /** Holds a command back, or returns false if the command must be sent now. */
  boolean hold(RedisCommand<?, ?, ?> command, CommandEffect effect) {
    boolean known = command.getType() instanceof CommandType;
    if (effect.changesState()) {
      boolean begins = effect == CommandEffect.MULTI && known;
      multi = begins && command instanceof CompletableFuture<?> reply ? reply : null;
    }
    boolean accepted = multi != null && multi.isDone() && !multi.isCompletedExceptionally();
    if (!accepted || !known || effect != CommandEffect.NONE || held.size() == MOST_HELD) {
      return false;
    }
    if (held.isEmpty()) {
      held = new ArrayList<>();
    }
    return held.add(command);
  }

  /** Returns what is held, in a list that the caller may add to unless it is empty. */
  List<RedisCommand<?, ?, ?>> take() {
    List<RedisCommand<?, ?, ?>> taken = held;
    held = List.of();
    return taken;
  }

  /** Returns what is held, and holds nothing more in this transaction. */
  List<RedisCommand<?, ?, ?>> end() {
    multi = null;
    return take();
  }
}
