package io.cistern.redis.internal;

import io.cistern.redis.internal.Batch.Entry;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TransactionResult;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends collected commands over a borrowed connection. Each of their futures gets an outcome. */
final class Batches {
  private Batches() {}

  static List<@Nullable Object> pipeline(
      Handle<?> connection, List<Entry<?>> commands, boolean plain) {
    Link link = connection.link;
    Wire wire = link.wire();
    if (wire == null || !plain) {
      connection.dispatch(commands);
      return replies(commands, 0);
    }
    connection.enter();
    try {
      wire.sendAll(commands);
      return replies(commands, link.timeoutNanos);
    } catch (RuntimeException e) {
      commands.forEach(command -> link.noteError(command.getError()));
      if (!commands.get(commands.size() - 1).isDone()) {
        link.spoil();
      }
      throw e;
    } finally {
      link.exitCall();
    }
  }

  /** The connection on which MULTI can cover a slot. */
  static StatefulRedisConnection<Object, Object> nodeOf(Handle<?> connection, IntSupplier slot) {
    if (!(connection instanceof ClusterHandle cluster)) {
      return (DataHandle<?>) connection;
    }
    RedisClusterNode master = cluster.getPartitions().getMasterBySlot(slot.getAsInt());
    if (master == null) {
      throw new RedisException("No node of the cluster serves slot " + slot.getAsInt());
    }
    RedisURI uri = master.getUri();
    return cluster.getConnection(uri.getHost(), uri.getPort());
  }

  static List<@Nullable Object> transact(Handle<?> connection, List<Entry<?>> commands) {
    return commands.isEmpty()
        ? List.of()
        : transactUnlessChanged(nodeOf(connection, commands.get(0)::slot), commands).orElseThrow();
  }

  /** Returns nothing if a watched key had changed. */
  static Optional<List<@Nullable Object>> transactUnlessChanged(
      StatefulRedisConnection<Object, Object> node, List<Entry<?>> commands) {
    // Answered first: were MULTI refused, the commands behind it would run on their own.
    node.sync().multi();
    AsyncCommand<Object, Object, TransactionResult> exec =
        new AsyncCommand<>(new Command<>(CommandType.EXEC, null));
    List<Queued<?>> queued = commands.stream().<Queued<?>>map(Queued::new).toList();
    List<RedisCommand<Object, Object, ?>> all = new ArrayList<>(queued);
    all.add(exec);
    node.dispatch(all);
    try {
      if (Futures.await(exec, 0).wasDiscarded()) {
        commands.forEach(command -> command.cancel(false));
        return Optional.empty();
      }
    } catch (RedisException e) {
      // EXECABORT does not say which command was refused, or why.
      String refusal =
          commands.stream().map(Entry::getError).filter(Objects::nonNull).findFirst().orElse(null);
      throw refusal != null && String.valueOf(e.getMessage()).startsWith("EXECABORT")
          ? new RedisCommandExecutionException("The transaction did not run: " + refusal, e)
          : e;
    }
    queued.forEach(Queued::deliver);
    return Optional.of(replies(commands, 0));
  }

  /** Runs the work, and if that fails, fails the commands that have no outcome yet. */
  static <T> T orFail(List<Entry<?>> commands, Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException | Error e) {
      // From the last: one that has failed is not sent, and then none after it may be.
      for (int i = commands.size() - 1; i >= 0; i--) {
        commands.get(i).completeExceptionally(e);
      }
      throw e;
    }
  }

  /** Waits for each reply for the given time or, with zero, until Lettuce's timer fails it. */
  static List<@Nullable Object> replies(List<Entry<?>> commands, long nanos) {
    @Nullable Object[] replies = new Object[commands.size()];
    RuntimeException first = null;
    // From the last, so that the thread mostly waits once.
    for (int i = replies.length - 1; i >= 0; i--) {
      try {
        replies[i] = Futures.await(commands.get(i), nanos);
      } catch (RedisCommandInterruptedException | RedisCommandTimeoutException e) {
        throw e;
      } catch (RuntimeException e) {
        first = e;
      }
    }
    if (first != null) {
      throw first;
    }
    return Collections.unmodifiableList(Arrays.asList(replies));
  }

  /** Holds an outcome back, since Lettuce completes even an aborted transaction's commands. */
  private static final class Queued<T> extends AsyncCommand<Object, Object, T> {
    Queued(Entry<T> command) {
      super(command);
    }

    @Override
    public void complete() {}

    void deliver() {
      getDelegate().complete();
    }
  }
}
