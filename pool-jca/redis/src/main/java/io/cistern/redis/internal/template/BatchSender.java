package io.cistern.redis.internal.template;

import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.connection.RestingMulti;
import io.cistern.redis.internal.handle.ClusterHandle;
import io.cistern.redis.internal.handle.ConnectionHandle;
import io.cistern.redis.internal.handle.DataHandle;
import io.cistern.redis.internal.lettuce.BatchingEndpoint;
import io.cistern.redis.internal.lettuce.CommandBatch.Entry;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.OpaqueKeyword;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TransactionResult;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.output.MultiOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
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
final class BatchSender {
  private static final OpaqueKeyword MULTI = new OpaqueKeyword(CommandType.MULTI.getBytes());
  private static final OpaqueKeyword EXEC = new OpaqueKeyword(CommandType.EXEC.getBytes());

  private BatchSender() {}

  static List<@Nullable Object> pipeline(
      ConnectionHandle<?> connection, List<Entry<?>> commands, boolean plain) {
    PooledRedisConnection pooled = connection.pooled();
    BatchingEndpoint endpoint = BatchingEndpoint.of(pooled.raw());
    if (endpoint == null || !plain) {
      connection.dispatch(commands);
      return replies(commands, 0);
    }
    connection.enter();
    try {
      endpoint.sendAll(commands);
      return replies(commands, pooled.timeoutNanos());
    } catch (RuntimeException e) {
      commands.forEach(command -> pooled.noteError(command.getError()));
      if (!commands.get(commands.size() - 1).isDone()) {
        pooled.preventReuse();
      }
      throw e;
    } finally {
      pooled.exitCall();
    }
  }

  /** Returns the connection to the one server on which MULTI can cover a slot. */
  static DataHandle<?> nodeOf(ConnectionHandle<?> connection, IntSupplier slot) {
    if (!(connection instanceof ClusterHandle cluster)) {
      return (DataHandle<?>) connection;
    }
    RedisClusterNode master = cluster.getPartitions().getMasterBySlot(slot.getAsInt());
    if (master == null) {
      throw new RedisException("No node of the cluster serves slot " + slot.getAsInt());
    }
    RedisURI uri = master.getUri();
    return (DataHandle<?>) cluster.getConnection(uri.getHost(), uri.getPort());
  }

  static List<@Nullable Object> transact(ConnectionHandle<?> connection, List<Entry<?>> commands) {
    return commands.isEmpty()
        ? List.of()
        : transactUnlessChanged(nodeOf(connection, commands.get(0)::slot), commands).orElseThrow();
  }

  /** Runs a transaction as the only work on a connection that may be in a {@link RestingMulti}. */
  static List<@Nullable Object> transactLast(
      ConnectionHandle<?> connection, List<Entry<?>> commands) {
    if (commands.isEmpty()) {
      return List.of();
    }
    DataHandle<?> node = nodeOf(connection, commands.get(0)::slot);
    RestingMulti resting = connection.pooled().restingMulti();
    if (!resting.take()) {
      awaitMulti(node);
    }
    AsyncCommand<Object, Object, String> next = resting.isWanted() ? multi(node) : null;
    List<@Nullable Object> replies = exec(node, commands, next).orElseThrow();
    if (next != null && !next.isCompletedExceptionally()) {
      resting.begin();
    }
    return replies;
  }

  /** Runs the commands between MULTI and EXEC. The result is empty if a watched key had changed. */
  static Optional<List<@Nullable Object>> transactUnlessChanged(
      DataHandle<?> node, List<Entry<?>> commands) {
    awaitMulti(node);
    return exec(node, commands, null);
  }

  /** If Redis refused a MULTI that was not awaited, the commands would run on their own. */
  private static void awaitMulti(DataHandle<?> node) {
    AsyncCommand<Object, Object, String> multi = multi(node);
    node.exchange(List.of(multi));
    Futures.await(multi, 0);
  }

  private static AsyncCommand<Object, Object, String> multi(DataHandle<?> node) {
    return new AsyncCommand<>(new Command<>(MULTI, new StatusOutput<>(node.getCodec())));
  }

  private static Optional<List<@Nullable Object>> exec(
      DataHandle<?> node, List<Entry<?>> commands, @Nullable AsyncCommand<Object, Object, ?> next) {
    MultiOutput<Object, Object> results = new MultiOutput<>(node.getCodec());
    AsyncCommand<Object, Object, TransactionResult> exec =
        new AsyncCommand<>(new Command<>(EXEC, results));
    List<AsyncCommand<Object, Object, ?>> all = new ArrayList<>(commands.size() + 2);
    commands.forEach(command -> all.add(new Queued<>(command)));
    all.forEach(results::add);
    all.add(exec);
    if (next != null) {
      all.add(next);
    }
    node.exchange(all);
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
    commands.forEach(Entry::complete);
    return Optional.of(replies(commands, 0));
  }

  /** Runs the work, and if that fails, fails the commands that have no outcome yet. */
  static <T> T orFail(List<Entry<?>> commands, Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException | Error e) {
      // The last command fails first. A failed command is not sent, so no later command may be.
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
    // The last reply is awaited first, so that the thread mostly waits only once.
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
  }
}
