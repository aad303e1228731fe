package io.cistern.redis.internal.multiplex;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.connection.ConnectionSource;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.protocol.AsyncCommand;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands over the multiplexed connection of their tenant. The first caller borrows that
 * connection. Callers who come meanwhile wait for that borrow and share its outcome. If the first
 * caller runs out of time or is interrupted, one of the others borrows next.
 */
public final class Multiplexer {
  private static final String NO_TENANT = "";

  private final PoolContext context;
  private final ConnectionSource source;
  private final Map<String, Borrow> byTenant = new ConcurrentHashMap<>();

  public Multiplexer(PoolContext context, ConnectionSource source) {
    this.context = context;
    this.source = source;
  }

  public boolean isOpen(String tenant) {
    return !tenant.equals(NO_TENANT) && byTenant.containsKey(tenant);
  }

  public <T extends @Nullable Object> T call(@Nullable String tenant, RedisCall<T> call) {
    return whileEntered(tenant, connection -> connection.call(call));
  }

  /** Opens the tenant's connection, and returns it only to be looked at. */
  public StatefulConnection<?, ?> connect(@Nullable String tenant) {
    return whileEntered(tenant, MultiplexedConnection::raw);
  }

  public void callAll(@Nullable String tenant, List<? extends AsyncCommand<?, ?, ?>> commands) {
    whileEntered(
        tenant,
        connection -> {
          connection.callAll(commands);
          return commands;
        });
  }

  @SuppressWarnings("Finally") // No stack may be left for a method that would hold the catch.
  private <T extends @Nullable Object> T whileEntered(
      @Nullable String tenant, Function<MultiplexedConnection, T> work) {
    try {
      MultiplexedConnection connection = enter(tenant);
      try {
        return work.apply(connection);
      } finally {
        try {
          connection.exit();
        } catch (Error e) {
          // A call that stays counted would keep the lease forever. The housekeeper ends the lease.
          Slot<?> slot = connection.slot;
          slot.failedLease =
              connection.lease > slot.failedLease ? connection.lease : slot.failedLease;
          throw e;
        }
      }
    } finally {
      context.resources().leaveThread();
    }
  }

  private MultiplexedConnection enter(@Nullable String tenant) {
    LettuceResources.requireMayWait();
    MultiplexedConnection ready = tryEnter(tenant);
    return ready != null ? ready : awaitOrOpen(tenant, deadline());
  }

  MultiplexedConnection enter(@Nullable String tenant, Deadline deadline) {
    MultiplexedConnection ready = tryEnter(tenant);
    return ready != null ? ready : awaitOrOpen(tenant, deadline);
  }

  /** Begins a call if that takes no waiting. */
  @Nullable MultiplexedConnection tryEnter(@Nullable String tenant) {
    MultiplexedConnection ready = current(tenant);
    return ready != null && ready.enter() ? ready : null;
  }

  @Nullable MultiplexedConnection current(@Nullable String tenant) {
    Borrow current = byTenant.get(nameOf(tenant));
    return current == null ? null : current.connection;
  }

  Deadline deadline() {
    return source.deadline();
  }

  static String nameOf(@Nullable String tenant) {
    return tenant == null ? NO_TENANT : tenant;
  }

  private MultiplexedConnection awaitOrOpen(@Nullable String tenant, Deadline deadline) {
    StackReserve.require(); // Other callers wait for a borrow until its end has been announced.
    String name = nameOf(tenant);
    Throwable earlier = null;
    for (boolean first = true; ; first = false) {
      Borrow mine = new Borrow();
      Borrow current = byTenant.putIfAbsent(name, mine);
      if (current == null) {
        return open(tenant, name, mine, deadline);
      }
      // The first borrow that this call meets is under way already, and ends within its own time.
      if (!current.awaitEnd(first ? Long.MAX_VALUE : deadline.nanosLeft())) {
        throw earlier != null
            ? copyOf(earlier)
            : new RedisConnectionException(
                Texts.nameOf(context.name()) + " got no shared connection within maxWaitMillis");
      }
      MultiplexedConnection connection = current.connection;
      Throwable failure = current.failure;
      if (connection != null && connection.enter()) {
        return connection;
      } else if (failure != null && !current.ranOutOfTime) {
        throw copyOf(failure);
      } else if (failure != null) {
        earlier = failure;
      }
    }
  }

  private static RedisConnectionException copyOf(Throwable failure) {
    return new RedisConnectionException(failure.getMessage(), failure.getCause());
  }

  private MultiplexedConnection open(
      @Nullable String tenant, String name, Borrow mine, Deadline deadline) {
    Slot<PooledRedisConnection> slot = null;
    try {
      slot = source.borrow(new SubPoolKey(tenant, ConnectionType.SHARED), deadline);
      MultiplexedConnection connection =
          new MultiplexedConnection(context, slot, () -> byTenant.remove(name, mine));
      connection.start();
      mine.connection = connection;
      return connection;
    } catch (RuntimeException | Error e) {
      if (slot != null) {
        slot.failedLease = slot.lease(); // The housekeeper aborts the connection.
      }
      byTenant.remove(name, mine);
      if (!(e instanceof RedisCommandInterruptedException)) {
        mine.ranOutOfTime = deadline.hasPassed();
        mine.failure = e;
      }
      throw e;
    } finally {
      mine.ended.countDown();
    }
  }

  /** One caller's borrow. An interrupt ends it with neither a connection nor a failure. */
  private static final class Borrow {
    final CountDownLatch ended = new CountDownLatch(1);
    volatile @Nullable MultiplexedConnection connection;
    volatile @Nullable Throwable failure;
    volatile boolean ranOutOfTime;

    boolean awaitEnd(long nanos) {
      try {
        return ended.await(nanos, TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new RedisCommandInterruptedException(e);
      }
    }
  }
}
