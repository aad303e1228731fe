package io.cistern.redis.internal.topology;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.ClusterClient;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.NodeClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.output.GenericMapOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One attempt to open a pooled connection. It finds the right server, and learns what that is. */
final class ConnectAttempt {
  private final PoolContext context;
  private final LazyNodeClient client;
  private final Topologies topologies;
  private final RedisAddress address;
  private final RedisTopology topology;

  /** The caller has acquired the topology, and releases it after {@link #open}. */
  ConnectAttempt(
      PoolContext context,
      LazyNodeClient client,
      Topologies topologies,
      RedisAddress address,
      RedisTopology topology) {
    this.context = context;
    this.client = client;
    this.topologies = topologies;
    this.address = address;
    this.topology = topology;
  }

  /**
   * Opens a connection.
   *
   * @param onMode hears what the servers are, also if they cannot serve the type
   */
  PooledRedisConnection open(ConnectionType type, Consumer<ServerMode> onMode) throws Exception {
    if (type == ConnectionType.SENTINEL && address.usesSentinel()) {
      return tryInTurn(address.sentinels(), uri -> connect(type, uri));
    }
    ServerMode mode = topology.mode;
    boolean plain = type == ConnectionType.STANDALONE || type == ConnectionType.SHARED;
    if (mode == null || (plain && mode == ServerMode.STANDALONE)) {
      ConnectionType probeType = plain ? type : ConnectionType.STANDALONE;
      PooledRedisConnection probe =
          tryInTurn(topology.nodes(address), uri -> probe(probeType, uri));
      mode = requireNonNull(topology.mode);
      if (plain && mode == ServerMode.STANDALONE) {
        onMode.accept(mode);
        return probe;
      }
      probe.abort();
    }
    onMode.accept(mode);
    mode.requireServes(type);
    if (mode == ServerMode.CLUSTER && type != ConnectionType.PUBSUB) {
      ClusterClient cluster = topology.clusterClient();
      PooledRedisConnection made = newConnection(type);
      made.connect(cluster::connect);
      return made;
    }
    return tryInTurn(topology.nodes(address), uri -> connect(type, uri));
  }

  /** Opens a connection to one server, and learns from HELLO what the server is. */
  private PooledRedisConnection probe(ConnectionType type, RedisURI uri) throws Exception {
    PooledRedisConnection made = connect(type, uri);
    try {
      Map<String, Object> hello = hello(made);
      if (address.usesSentinel() && "replica".equals(hello.get("role"))) {
        topology.sentinels().forgetEpoch();
        throw new RedisConnectionException("The Sentinels name a master that is a replica: " + uri);
      }
      topology.mode = ServerMode.named(String.valueOf(hello.get("mode")));
      return made;
    } catch (Exception e) {
      made.abort();
      throw e;
    }
  }

  @SuppressWarnings("unchecked")
  private Map<String, Object> hello(PooledRedisConnection pooled) {
    AsyncCommand<String, String, Map<String, Object>> hello =
        new AsyncCommand<>(
            new Command<>(CommandType.HELLO, new GenericMapOutput<>(StringCodec.UTF8)));
    ((StatefulConnection<String, String>) (StatefulConnection<?, ?>) pooled.raw()).dispatch(hello);
    try {
      return Futures.await(hello, TimeUnit.NANOSECONDS.convert(context.connectTimeout()));
    } catch (RedisCommandExecutionException beforeRedis62OrAProxy) {
      return Map.of();
    }
  }

  private PooledRedisConnection connect(ConnectionType type, RedisURI uri) throws Exception {
    NodeClient nodes = client.get();
    PooledRedisConnection made = newConnection(type);
    made.connect(
        codec ->
            switch (type) {
              case PUBSUB -> nodes.connectPubSubAsync(codec, uri);
              case SENTINEL -> nodes.connectSentinelAsync(codec, uri);
              case MASTER_REPLICA -> MasterReplica.connectAsync(nodes, codec, uri);
              default -> nodes.connectAsync(codec, uri);
            });
    if (type != ConnectionType.SENTINEL
        && address.usesSentinel()
        && !isSameServer(topology.nodes(address).get(0), uri)) {
      made.abort();
      throw new RedisConnectionException("The master changed during the connect");
    }
    return made;
  }

  private PooledRedisConnection newConnection(ConnectionType type) {
    return topologies.acquire(topology.id, address).newConnection(type, address);
  }

  private static boolean isSameServer(RedisURI one, RedisURI other) {
    return one.getHost().equals(other.getHost()) && one.getPort() == other.getPort();
  }

  private interface Opener {
    PooledRedisConnection open(RedisURI uri) throws Exception;
  }

  /** Starts at a random server, so that one stuck server does not hold up every attempt. */
  private static PooledRedisConnection tryInTurn(List<RedisURI> servers, Opener opener)
      throws Exception {
    int start = ThreadLocalRandom.current().nextInt(servers.size());
    for (int tried = 1; ; tried++) {
      try {
        return opener.open(servers.get((start + tried) % servers.size()));
      } catch (Exception e) {
        if (tried == servers.size() || e instanceof InterruptedException) {
          throw e;
        }
      }
    }
  }
}
