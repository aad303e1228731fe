package io.cistern.redis.internal.template;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.handle.ClusterHandle;
import io.cistern.redis.internal.handle.ConnectionHandle;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.lettuce.CommandBatch;
import io.cistern.redis.internal.lettuce.CommandBatch.Entry;
import io.lettuce.core.codec.ByteArrayCodec;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The writes that wait for one JTA transaction. The monitor guards them, since a transaction that
 * times out ends on another thread.
 */
final class DeferredWrites implements Transactions.Completion {
  private final PoolContext context;
  private final HandleFactory handles;
  private final Map<@Nullable String, List<Entry<?>>> byTenant = new LinkedHashMap<>();
  private final List<CommandBatch<?, ?>> batches = new ArrayList<>();
  private boolean ended;

  DeferredWrites(PoolContext context, HandleFactory handles) {
    this.handles = handles;
    this.context = context;
  }

  synchronized void add(@Nullable String tenant, CommandBatch<?, ?> batch) {
    if (ended) {
      throw new IllegalStateException("The JTA transaction has ended; the write was not made");
    }
    byTenant.computeIfAbsent(tenant, first -> new ArrayList<>()).addAll(batch.holdBack());
    batches.add(batch);
  }

  @Override
  public void completed(boolean committed) {
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
    }
    batches.forEach(CommandBatch::seal);
    if (!committed) {
      byTenant.values().forEach(commands -> commands.forEach(command -> command.cancel(false)));
      return;
    }
    // An interrupt that was meant for the application must not stop its committed writes.
    boolean interrupted = Thread.interrupted();
    List<RuntimeException> failures = new ArrayList<>();
    byTenant.forEach(
        (tenant, commands) -> attempt(commands, failures, () -> apply(tenant, commands, failures)));
    if (!failures.isEmpty()) {
      context.counts().countFailedAfterCommit();
      LOG.log(
          Level.ERROR,
          Texts.nameOf(context.name())
              + ": a transaction committed, but its Redis writes failed, in whole or in part",
          context.mask(failures.get(0)));
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void apply(
      @Nullable String tenant, List<Entry<?>> commands, List<RuntimeException> failures) {
    try (ConnectionHandle<?> connection =
        handles.borrowForData(tenant, ByteArrayCodec.INSTANCE, handles.deadline())) {
      // A cluster has no MULTI across slots.
      Map<Integer, List<Entry<?>>> groups =
          connection instanceof ClusterHandle
              ? commands.stream()
                  .collect(
                      Collectors.groupingBy(Entry::slot, LinkedHashMap::new, Collectors.toList()))
              : Map.of(0, commands);
      for (List<Entry<?>> group : groups.values()) {
        attempt(group, failures, () -> BatchSender.transact(connection, group));
      }
    }
  }

  private static void attempt(
      List<Entry<?>> commands, List<RuntimeException> failures, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      failures.add(e);
      commands.forEach(command -> command.completeExceptionally(e));
    }
  }
}
