package io.cistern.redis.internal.template;

import io.cistern.internal.runtime.Deadline;
import io.cistern.redis.Subscription;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.connection.LongLeasePermits.Purpose;
import io.cistern.redis.internal.handle.ClusterHandle;
import io.cistern.redis.internal.handle.ConnectionHandle;
import io.cistern.redis.internal.handle.DataHandle;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.lettuce.CommandBatch;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.multiplex.Multiplexer;
import io.cistern.redis.internal.multiplex.RedisCall;
import io.cistern.redis.internal.pubsub.Topic;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides where and when each of a template's commands runs. */
final class CommandRouter {
  private final TemplateServices services;
  private final Multiplexer multiplexer;
  private final HandleFactory handles;
  private final Supplier<@Nullable String> tenant;
  private final Transactions transactions;

  CommandRouter(
      TemplateServices services, Supplier<@Nullable String> tenant, Transactions transactions) {
    this.services = services;
    this.tenant = tenant;
    this.transactions = transactions;
    multiplexer = services.multiplexer();
    handles = services.handles();
  }

  /** Returns a router that takes no notice of JTA transactions. */
  CommandRouter immediate() {
    return new CommandRouter(services, tenant, Transactions.NONE);
  }

  /** Returns a router for the current tenant, whichever tenant is current later. */
  CommandRouter forCurrentTenant() {
    String current = tenant.get();
    return new CommandRouter(services, () -> current, transactions);
  }

  Subscription subscribe(Topic topic, BiConsumer<byte[], byte[]> listener) {
    return services.subscribers().subscribe(tenant.get(), topic, listener);
  }

  /** A callback of a reply may run on another caller's thread, whose transaction is not its own. */
  boolean inTransaction() {
    return transactions.inTransaction() && !LettuceResources.isIoThread();
  }

  /** Runs a command that changes nothing. */
  <T extends @Nullable Object> T read(RedisCall<T> call) {
    return multiplexer.call(tenant.get(), call);
  }

  /** Runs a write, or keeps it for the commit and returns null. */
  <T> @Nullable T write(RedisCall<T> call) {
    if (!inTransaction()) {
      return read(call);
    }
    CommandBatch<byte[], byte[]> batch = new CommandBatch<>(ByteArrayCodec.INSTANCE);
    Futures.forget(call.on(batch));
    deferUntilCommit(batch);
    return null;
  }

  /**
   * Runs a write that counts the elements it has changed. Redis would refuse a write of no
   * elements.
   */
  <E> @Nullable Long writeElements(E[] elements, Function<E[], RedisCall<Long>> call) {
    return elements.length == 0 ? Long.valueOf(0) : write(call.apply(elements));
  }

  /** Runs a write whose reply the caller needs. */
  <T extends @Nullable Object> T writeForReply(RedisCall<T> call) {
    requireNoTransaction();
    return read(call);
  }

  /** Runs a write that removes what it returns. */
  <T extends @Nullable Object> T readAndRemove(RedisCall<T> call) {
    requireNoTransaction();
    return DestructiveRead.run(call, this::read);
  }

  /**
   * Runs a command that waits at the server. The function is given the longest wait, in seconds.
   */
  <T extends @Nullable Object> T block(Duration wait, DoubleFunction<RedisCall<T>> call) {
    requireNoTransaction();
    long millis = DefaultRedisTemplate.positiveMillis(wait);
    Deadline deadline = handles.deadline();
    services.permits().acquire(Purpose.BLOCKING_COMMAND, deadline);
    try (ConnectionHandle<?> handle =
        handles.borrowForBlocking(tenant.get(), ByteArrayCodec.INSTANCE, deadline)) {
      handle.setTimeout(handle.getTimeout().plusMillis(millis).plusSeconds(1));
      return DestructiveRead.run(
          call.apply(millis / 1000.0),
          pop -> Futures.await(pop.on(asyncOf(handle)).toCompletableFuture(), 0));
    } finally {
      services.permits().release(Purpose.BLOCKING_COMMAND);
    }
  }

  /**
   * Runs a pipeline. A short pipeline of plain commands delays no other caller, and is faster on
   * the multiplexed connection.
   */
  List<@Nullable Object> pipeline(CommandBatch<?, ?> batch) {
    requireNoTransaction();
    List<CommandBatch.Entry<?>> commands = batch.seal();
    if (commands.isEmpty()) {
      return List.of();
    } else if (batch.isPlain() && batch.isShort()) {
      multiplexer.callAll(tenant.get(), commands);
      return BatchSender.replies(commands, 0);
    }
    return onOwnConnection(
        ByteArrayCodec.INSTANCE, handle -> BatchSender.pipeline(handle, commands, batch.isPlain()));
  }

  /** Runs commands between MULTI and EXEC, on a connection of the caller's own. */
  List<@Nullable Object> transaction(List<CommandBatch.Entry<?>> commands) {
    if (!CommandEffect.arePlain(commands)) {
      // The clean-up of such commands would fall into a resting MULTI.
      return onOwnConnection(ByteArrayCodec.INSTANCE, own -> BatchSender.transact(own, commands));
    }
    requireNoTransaction();
    try (ConnectionHandle<?> handle =
        handles.borrowForTransaction(tenant.get(), ByteArrayCodec.INSTANCE, handles.deadline())) {
      return BatchSender.transactLast(handle, commands);
    }
  }

  /** Calls back with a connection of the caller's own. */
  <T extends @Nullable Object> T onOwnConnection(
      RedisCodec<?, ?> codec, Function<ConnectionHandle<?>, T> work) {
    requireNoTransaction();
    try (ConnectionHandle<?> handle =
        handles.borrowForData(tenant.get(), codec, handles.deadline())) {
      return work.apply(handle);
    }
  }

  void deferUntilCommit(CommandBatch<?, ?> batch) {
    String current = tenant.get();
    PoolContext context = services.context();
    ((DeferredWrites) transactions.join(context, () -> new DeferredWrites(context, handles)))
        .add(current, batch);
    context.resources().leaveThread();
  }

  private void requireNoTransaction() {
    if (inTransaction()) {
      throw new IllegalStateException(
          "With jta=true, writes wait for the commit, so this call can have no result yet."
              + " Use template.afterCommit(...) to run it then, or template.immediate() to run it now");
    }
  }

  @SuppressWarnings("unchecked")
  private static RedisClusterAsyncCommands<byte[], byte[]> asyncOf(ConnectionHandle<?> handle) {
    Object api =
        handle instanceof ClusterHandle cluster
            ? cluster.async()
            : ((DataHandle<?>) handle).async();
    return (RedisClusterAsyncCommands<byte[], byte[]>) api;
  }
}
