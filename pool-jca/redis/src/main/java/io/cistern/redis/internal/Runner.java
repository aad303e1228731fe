package io.cistern.redis.internal;

import io.cistern.internal.runtime.Deadline;
import io.cistern.redis.internal.LongLeasePermits.Purpose;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides where and when each of a template's commands runs. */
final class Runner {
  final RedisPool pool;
  private final TenantFactory factory;
  private final Transactions transactions;

  Runner(TenantFactory factory, Transactions transactions) {
    this.factory = factory;
    this.transactions = transactions;
    pool = factory.pool;
  }

  Runner immediate() {
    return new Runner(factory, Transactions.NONE);
  }

  @Nullable String tenant() {
    return factory.tenant();
  }

  boolean inTransaction() {
    return transactions.inTransaction();
  }

  /** Runs a command that changes nothing. */
  <T extends @Nullable Object> T read(Call<T> call) {
    return pool.sharedLines.call(tenant(), call);
  }

  /** Runs a write, or keeps it for the commit and returns null. */
  <T> @Nullable T write(Call<T> call) {
    if (!inTransaction()) {
      return read(call);
    }
    Batch<byte[], byte[]> batch = new Batch<>(ByteArrayCodec.INSTANCE);
    Futures.forget(call.on(batch));
    keepForCommit(batch);
    return null;
  }

  /** Writes elements and counts those that it changed. Redis would refuse a write of none. */
  <E> @Nullable Long count(E[] elements, Function<E[], Call<Long>> call) {
    return elements.length == 0 ? Long.valueOf(0) : write(call.apply(elements));
  }

  /** Runs a write whose reply the caller needs. */
  <T extends @Nullable Object> T exchange(Call<T> call) {
    requireNoTransaction();
    return read(call);
  }

  /** Runs a write that removes what it returns. */
  <T extends @Nullable Object> T take(Call<T> call) {
    requireNoTransaction();
    return Taking.run(call, this::read);
  }

  /** Runs a command that waits at the server for up to the given time, which it gets in seconds. */
  <T extends @Nullable Object> T block(Duration wait, DoubleFunction<Call<T>> call) {
    requireNoTransaction();
    long millis = Template.positiveMillis(wait);
    Deadline deadline = pool.deadline();
    pool.permits.acquire(Purpose.BLOCKING_COMMAND, deadline);
    try (Handle<?> handle = pool.borrowForData(tenant(), ByteArrayCodec.INSTANCE, deadline)) {
      handle.setTimeout(handle.getTimeout().plusMillis(millis).plusSeconds(1));
      return Taking.run(
          call.apply(millis / 1000.0),
          pop -> Futures.await(pop.on(asyncOf(handle)).toCompletableFuture(), 0));
    } finally {
      pool.permits.release(Purpose.BLOCKING_COMMAND);
    }
  }

  /** A short pipeline of plain commands holds nobody up, and is faster for sharing. */
  List<@Nullable Object> pipeline(Batch<?, ?> batch) {
    requireNoTransaction();
    List<Batch.Entry<?>> commands = batch.seal();
    if (commands.isEmpty()) {
      return List.of();
    } else if (batch.isPlain() && batch.isShort()) {
      pool.sharedLines.callAll(tenant(), commands);
      return Batches.replies(commands, 0);
    }
    return alone(
        ByteArrayCodec.INSTANCE, handle -> Batches.pipeline(handle, commands, batch.isPlain()));
  }

  /** Calls back with a connection of the caller's own. */
  <T extends @Nullable Object> T alone(RedisCodec<?, ?> codec, Function<Handle<?>, T> work) {
    requireNoTransaction();
    try (Handle<?> handle = pool.borrowForData(tenant(), codec, pool.deadline())) {
      return work.apply(handle);
    }
  }

  void keepForCommit(Batch<?, ?> batch) {
    String tenant = tenant();
    ((AfterCommit) transactions.join(pool, () -> new AfterCommit(pool))).add(tenant, batch);
    pool.resources.leaveThread();
  }

  private void requireNoTransaction() {
    if (inTransaction()) {
      throw new IllegalStateException(
          "With jta=true, writes wait for the commit, so this call can have no result yet."
              + " Use template.afterCommit(...) to run it then, or template.immediate() to run it now");
    }
  }

  @SuppressWarnings("unchecked")
  private static RedisClusterAsyncCommands<byte[], byte[]> asyncOf(Handle<?> handle) {
    Object api =
        handle instanceof ClusterHandle cluster
            ? cluster.async()
            : ((DataHandle<?>) handle).async();
    return (RedisClusterAsyncCommands<byte[], byte[]>) api;
  }
}
