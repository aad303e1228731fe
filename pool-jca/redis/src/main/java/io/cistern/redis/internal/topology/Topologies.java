package io.cistern.redis.internal.topology;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.config.TenantUrl;
import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.RedisException;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * The topology of each tenant and URL that is in use. A topology's users are its connections and
 * the connects under way. They are counted under the map's lock for its entry, and the topology is
 * closed when the last user has released it.
 */
final class Topologies {
  private final PoolContext context;
  private final LazyNodeClient client;
  private final Map<TenantUrl, RedisTopology> inUse = new ConcurrentHashMap<>();
  private final Set<CompletableFuture<Void>> closing = ConcurrentHashMap.newKeySet();

  Topologies(PoolContext context, LazyNodeClient client) {
    this.context = context;
    this.client = client;
  }

  RedisTopology acquire(TenantUrl id, RedisAddress address) {
    return inUse.compute(
        id,
        (same, known) -> {
          RedisTopology topology =
              known != null
                  ? known
                  : new RedisTopology(id, address, context, client, this::release);
          topology.users++;
          return topology;
        });
  }

  void release(RedisTopology topology) {
    if (inUse.compute(topology.id, (id, same) -> --topology.users == 0 ? null : same) == null) {
      close(topology);
    }
  }

  private void close(RedisTopology topology) {
    CompletableFuture<Void> ending = topology.close();
    closing.add(ending);
    Futures.then(ending, (nothing, failure) -> closing.removeIf(Future::isDone));
  }

  /** Closes all topologies, and waits a second at most for their monitors to end. */
  void close() {
    inUse.values().forEach(this::close);
    try {
      Futures.await(
          CompletableFuture.allOf(closing.toArray(CompletableFuture[]::new)),
          TimeUnit.SECONDS.toNanos(1));
    } catch (RedisException stuckNode) {
      LOG.log(Level.DEBUG, "A monitor of Redis did not end in time", context.mask(stuckNode));
    }
  }
}
