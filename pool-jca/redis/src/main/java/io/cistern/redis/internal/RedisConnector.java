package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.PoolSettings;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.internal.Exceptions;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.output.GenericMapOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import java.lang.System.Logger.Level;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens, validates and closes links, on the engine's workers. */
final class RedisConnector implements Connector<RedisKey, Link> {
  private static final Pattern REFUSAL =
      Pattern.compile("^(WRONGPASS|NOAUTH|NOPERM)|AUTH <password>|DB index|No such master");

  final RedisPool pool;
  final RedisSettings settings;

  /** The settings in force. */
  volatile PoolSettings live;

  private final Endpoints endpoints;
  private final PoolRuntime runtime;
  private final LettuceResources resources;

  private final Map<Deployment.Id, Deployment> deployments = new ConcurrentHashMap<>();
  private final Set<CompletableFuture<Void>> closing = ConcurrentHashMap.newKeySet();
  private final Map<Boolean, NodeClient> clients = new HashMap<>();
  private boolean closed;

  RedisConnector(RedisPool pool, PoolRuntime runtime) {
    this.pool = pool;
    this.runtime = runtime;
    settings = pool.settings;
    live = settings;
    endpoints = pool.endpoints;
    resources = pool.resources;
  }

  @Override
  public Link open(RedisKey key) throws Exception {
    Address address = resolve(key.tenant());
    Deployment deployment = acquire(new Deployment.Id(key.tenant(), address.url), address);
    try (LettuceResources.ThreadScope unused = resources.enterThread()) {
      deployment.update(address);
      return open(key.kind(), address, deployment);
    } catch (ExecutionException e) {
      throw withReason(Exceptions.bubble(e));
    } catch (RedisConnectionException e) {
      throw withReason(e);
    } finally {
      release(deployment);
    }
  }

  /** Lettuce says only "Unable to connect", be it for a closed port or a wrong password. */
  private static RuntimeException withReason(RuntimeException failure) {
    String reason = causes(failure).reduce((outer, inner) -> inner).orElseThrow().getMessage();
    return reason == null || String.valueOf(failure.getMessage()).contains(reason)
        ? failure
        : new RedisConnectionException(failure.getMessage() + ": " + reason, failure.getCause());
  }

  private static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(20);
  }

  private Link open(Kind kind, Address address, Deployment deployment) throws Exception {
    if (kind == Kind.SENTINEL && address.usesSentinel()) {
      return first(address.sentinels(), uri -> connect(kind, address, deployment, uri));
    }
    Mode mode = deployment.mode;
    boolean plain = kind == Kind.STANDALONE || kind == Kind.SHARED;
    if (mode == null || (plain && mode == Mode.STANDALONE)) {
      Link greeted = first(deployment.nodes(address), uri -> greet(kind, address, deployment, uri));
      mode = requireNonNull(deployment.mode);
      if (plain && mode == Mode.STANDALONE) {
        pool.clusterTenants.record(deployment.id.tenant(), false, live.maxKeys());
        return greeted;
      }
      greeted.abort();
    }
    pool.clusterTenants.record(deployment.id.tenant(), mode == Mode.CLUSTER, live.maxKeys());
    mode.requireServes(kind);
    if (mode == Mode.CLUSTER && kind != Kind.PUBSUB) {
      ClusterClient cluster = deployment.clusterClient();
      return connect(deployment.newLink(kind, address), cluster::connect);
    }
    return first(deployment.nodes(address), uri -> connect(kind, address, deployment, uri));
  }

  /** Opens a standalone connection, and learns from HELLO what the server is. */
  private Link greet(Kind kind, Address address, Deployment deployment, RedisURI uri)
      throws Exception {
    Link link = connect(kind == Kind.SHARED ? kind : Kind.STANDALONE, address, deployment, uri);
    try {
      Map<String, Object> hello = hello(link);
      if (address.usesSentinel() && "replica".equals(hello.get("role"))) {
        deployment.sentinels().doubt();
        throw new RedisConnectionException("The Sentinels name a master that is a replica: " + uri);
      }
      String said = String.valueOf(hello.get("mode"));
      deployment.mode =
          said.equals("cluster")
              ? Mode.CLUSTER
              : said.equals("sentinel") ? Mode.SENTINEL : Mode.STANDALONE;
      return link;
    } catch (Exception e) {
      link.abort();
      throw e;
    }
  }

  @SuppressWarnings("unchecked")
  private Map<String, Object> hello(Link link) {
    AsyncCommand<String, String, Map<String, Object>> hello =
        new AsyncCommand<>(
            new Command<>(CommandType.HELLO, new GenericMapOutput<>(StringCodec.UTF8)));
    ((StatefulConnection<String, String>) (StatefulConnection<?, ?>) link.connection())
        .dispatch(hello);
    try {
      return Futures.await(hello, connectNanos());
    } catch (RedisCommandExecutionException beforeRedis62OrAProxy) {
      return Map.of();
    }
  }

  private Link connect(Kind kind, Address address, Deployment deployment, RedisURI uri)
      throws Exception {
    NodeClient nodes = client(kind);
    Link made =
        connect(
            deployment.newLink(kind, address),
            link ->
                switch (kind) {
                  case PUBSUB -> nodes.connectPubSubAsync(link.codec, uri);
                  case SENTINEL -> nodes.connectSentinelAsync(link.codec, uri);
                  case MASTER_REPLICA -> MasterReplica.connectAsync(nodes, link.codec, uri);
                  default -> nodes.connectAsync(link.codec, uri);
                });
    if (kind != Kind.SENTINEL
        && address.usesSentinel()
        && !isAt(deployment.nodes(address).get(0), uri)) {
      made.abort();
      throw new RedisConnectionException("The master changed during the connect");
    }
    return made;
  }

  private static boolean isAt(RedisURI one, RedisURI other) {
    return one.getHost().equals(other.getHost()) && one.getPort() == other.getPort();
  }

  private Link connect(
      Link link,
      Function<Link, CompletionStage<? extends StatefulConnection<Object, Object>>> start)
      throws Exception {
    try {
      Futures.then(start.apply(link), link::connected);
    } catch (RuntimeException | Error e) {
      link.connected(null, e);
    }
    try {
      link.awaitConnected(connectMillis());
      return link;
    } catch (Exception e) {
      link.closeSoon();
      throw e;
    }
  }

  private interface Attempt {
    Link at(RedisURI uri) throws Exception;
  }

  /** Tries the servers in turn, from a random one, so that a stuck one does not stop every try. */
  private static Link first(List<RedisURI> servers, Attempt attempt) throws Exception {
    int start = ThreadLocalRandom.current().nextInt(servers.size());
    for (int tried = 1; ; tried++) {
      try {
        return attempt.at(servers.get((start + tried) % servers.size()));
      } catch (Exception e) {
        if (tried == servers.size() || e instanceof InterruptedException) {
          throw e;
        }
      }
    }
  }

  @Override
  public void validate(Link link) {
    int seconds = live.validationQueryTimeout();
    long limit = seconds > 0 ? TimeUnit.SECONDS.toNanos(seconds) : connectNanos();
    long commandTimeout = link.timeoutNanos;
    link.timeoutNanos = limit;
    try {
      for (Future<String> pong : link.sessions.stream().map(Session::ping).toList()) {
        awaitPong(pong, limit);
      }
    } finally {
      link.timeoutNanos = commandTimeout;
      resources.leaveThread();
    }
    if (link.isSpoiled()) {
      throw new RedisConnectionException("The connection is closed, or its server has changed");
    }
  }

  static void awaitPong(Future<String> pong, long nanos) {
    try {
      Futures.await(pong, nanos);
    } catch (RedisCommandExecutionException e) {
      // A user who may not PING has been answered all the same.
      if (!String.valueOf(e.getMessage()).startsWith("NOPERM")) {
        throw e;
      }
    }
  }

  @Override
  public void close(Link link) {
    link.abort();
    resources.leaveThread();
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return causes(failure)
        .anyMatch(
            cause ->
                cause instanceof Mode.MismatchException
                    || cause instanceof UnknownKeyException
                    || cause instanceof CertificateException
                    || (cause == failure && cause instanceof IllegalArgumentException)
                    || (cause instanceof RedisCommandExecutionException
                        && REFUSAL.matcher(String.valueOf(cause.getMessage())).find()));
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return causes(failure)
        .anyMatch(cause -> String.valueOf(cause.getMessage()).contains(FullServerCheck.REFUSAL));
  }

  @Override
  public void reconfigure(PoolSettings changed) {
    live = changed;
  }

  @Override
  public long resetAllowanceNanos(Link link) {
    return link.resetAllowanceNanos;
  }

  @Override
  public Throwable mask(Throwable failure) {
    return endpoints.secrets().mask(failure);
  }

  Address resolve(@Nullable String tenant) throws Exception {
    return new Address(endpoints.resolve(tenant), settings, connectMillis());
  }

  long connectMillis() {
    return live.connectTimeoutMillis();
  }

  private long connectNanos() {
    return TimeUnit.MILLISECONDS.toNanos(connectMillis());
  }

  void onWorker(Runnable task) {
    runtime.execute(
        () -> {
          try {
            task.run();
          } finally {
            resources.leaveThread();
          }
        });
  }

  Deployment acquire(Deployment.Id id, Address address) {
    return deployments.compute(
        id,
        (same, known) -> {
          Deployment deployment = known != null ? known : new Deployment(id, address, this);
          deployment.users++;
          return deployment;
        });
  }

  void release(Deployment deployment) {
    if (deployments.compute(deployment.id, (id, same) -> --deployment.users == 0 ? null : same)
        == null) {
      close(deployment);
    }
  }

  private void close(Deployment deployment) {
    CompletableFuture<Void> ending = deployment.close();
    closing.add(ending);
    Futures.then(ending, (nothing, failure) -> closing.removeIf(Future::isDone));
  }

  /** Returns the client for a type, whose new sockets get the connect timeout that is in force. */
  synchronized NodeClient client(Kind kind) {
    if (closed) {
      throw new IllegalStateException("The pool is closed");
    }
    Duration timeout = Duration.ofMillis(connectMillis());
    boolean shared = kind == Kind.SHARED;
    NodeClient client = clients.get(shared);
    if (client == null || !Options.hasConnectTimeout(client.getOptions(), timeout)) {
      ClientOptions options =
          shared ? Options.multiplexed(settings, timeout) : Options.pooled(settings, timeout);
      client = client != null ? client : new NodeClient(resources.get(), new RedisURI(), options);
      client.setOptions(options);
      clients.put(shared, client);
    }
    return client;
  }

  @Override
  public void poolClosed() {
    List<NodeClient> used;
    synchronized (this) {
      closed = true;
      used = List.copyOf(clients.values());
      clients.clear();
    }
    pool.closed();
    if (!used.isEmpty()) {
      deployments.values().forEach(this::close);
      try {
        Futures.await(
            CompletableFuture.allOf(closing.toArray(CompletableFuture[]::new)),
            TimeUnit.SECONDS.toNanos(1));
      } catch (RedisException stuckNode) {
        LOG.log(Level.DEBUG, "A watch over Redis did not end in time", mask(stuckNode));
      }
      used.forEach(NodeClient::stop);
    }
    resources.leaveThread();
  }
}
