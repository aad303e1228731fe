package io.cistern.redis.internal.topology;

import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.config.TenantUrl;
import io.cistern.redis.internal.connection.ClusterTenants;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.FullServerCheck;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens, validates and closes Redis connections for the engine, and classifies their failures. */
public final class RedisConnector implements Connector<SubPoolKey, PooledRedisConnection> {
  private static final Pattern REFUSAL =
      Pattern.compile("^(WRONGPASS|NOAUTH|NOPERM)|AUTH <password>|DB index|No such master");

  private final PoolContext context;
  private final ClusterTenants clusterTenants;
  private final LazyNodeClient client;
  private final Topologies topologies;

  public RedisConnector(PoolContext context, ClusterTenants clusterTenants) {
    this.context = context;
    this.clusterTenants = clusterTenants;
    client = new LazyNodeClient(context);
    topologies = new Topologies(context, client);
  }

  @Override
  public PooledRedisConnection open(SubPoolKey key) throws Exception {
    RedisAddress address = context.resolve(key.tenant());
    RedisTopology topology =
        topologies.acquire(new TenantUrl(key.tenant(), address.url()), address);
    try (LettuceResources.ThreadScope unused = context.resources().enterThread()) {
      topology.update(address);
      PooledRedisConnection made =
          new ConnectAttempt(context, client, topologies, address, topology)
              .open(key.type(), mode -> recordMode(key, mode));
      if (made.raw() instanceof StatefulRedisClusterConnection<?, ?> cluster) {
        clusterTenants.recordPartitions(key.tenant(), cluster.getPartitions());
      }
      return made;
    } catch (ExecutionException e) {
      throw withReason(Futures.unchecked(e));
    } catch (RedisConnectionException e) {
      throw withReason(e);
    } finally {
      topologies.release(topology);
    }
  }

  private void recordMode(SubPoolKey key, ServerMode mode) {
    clusterTenants.record(key.tenant(), mode == ServerMode.CLUSTER, context.live().maxKeys());
  }

  /** Lettuce says only "Unable to connect", whether a port is closed or a password is wrong. */
  private static RuntimeException withReason(RuntimeException failure) {
    String reason = causes(failure).reduce((outer, inner) -> inner).orElseThrow().getMessage();
    return reason == null || String.valueOf(failure.getMessage()).contains(reason)
        ? failure
        : new RedisConnectionException(failure.getMessage() + ": " + reason, failure.getCause());
  }

  private static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(20);
  }

  @Override
  public void validate(PooledRedisConnection pooled) {
    int seconds = context.live().validationQueryTimeout();
    Duration limit = seconds > 0 ? Duration.ofSeconds(seconds) : context.connectTimeout();
    pooled.validate(TimeUnit.NANOSECONDS.convert(limit));
  }

  @Override
  public void close(PooledRedisConnection pooled) {
    pooled.abort();
    pooled.leaveThread();
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return causes(failure)
        .anyMatch(
            cause ->
                cause instanceof ServerMode.MismatchException
                    || cause instanceof UnknownKeyException
                    || cause instanceof CertificateException
                    || (cause == failure && cause instanceof IllegalArgumentException)
                    || (cause instanceof RedisCommandExecutionException
                        && REFUSAL.matcher(String.valueOf(cause.getMessage())).find()));
  }

  @Override
  public boolean isUnknownKey(Throwable failure) {
    return causes(failure).anyMatch(UnknownKeyException.class::isInstance);
  }

  /** The template's type of connection suits every kind of server. */
  @Override
  public @Nullable SubPoolKey ownKey() {
    return context.endpoints().needsKey() ? null : new SubPoolKey(null, ConnectionType.SHARED);
  }

  @Override
  public @Nullable String tenant(SubPoolKey key) {
    return key.tenant();
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return causes(failure).anyMatch(FullServerCheck::isRefusal);
  }

  @Override
  public void reconfigure(PoolSettings changed) {
    context.reconfigure(changed);
  }

  @Override
  public long resetAllowanceNanos(PooledRedisConnection pooled) {
    return pooled.resetAllowanceNanos();
  }

  @Override
  public Throwable mask(Throwable failure) {
    return context.mask(failure);
  }

  @Override
  public void poolClosed() {
    context.close();
    topologies.close();
    client.close();
    context.resources().leaveThread();
  }
}
