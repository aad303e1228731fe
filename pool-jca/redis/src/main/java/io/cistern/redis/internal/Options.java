package io.cistern.redis.internal;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import java.io.File;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Lettuce's options, from a pool's settings. Reconnecting is off: it sends commands again. */
final class Options {
  private static final TimeoutOptions TIMEOUTS =
      TimeoutOptions.builder().timeoutSource(new BorrowersTimeout()).build();

  private Options() {}

  /** For a client whose connections are outside the pool. */
  static ClientOptions unpooled(RedisSettings settings, Duration connectTimeout) {
    return common(ClientOptions.builder(), settings, connectTimeout).build();
  }

  private static ClientOptions.Builder common(
      ClientOptions.Builder options, RedisSettings settings, Duration connectTimeout) {
    return options
        .autoReconnect(false)
        .disconnectedBehavior(DisconnectedBehavior.REJECT_COMMANDS)
        .maintNotificationsConfig(MaintNotificationsConfig.disabled())
        .decodeBufferPolicy(Buffers.REPLIES)
        .socketOptions(
            SocketOptions.builder().connectTimeout(connectTimeout).keepAlive(true).build())
        .sslOptions(tls(settings).handshakeTimeout(connectTimeout).build());
  }

  static ClientOptions pooled(RedisSettings settings, Duration connectTimeout) {
    return common(ClientOptions.builder(), settings, connectTimeout)
        .timeoutOptions(TIMEOUTS)
        .build();
  }

  /**
   * For the template's shared connection to one server. Lettuce indexes its unanswered commands so
   * that it can remove those whose write has failed. A {@link Wire} has none removed, and is faster
   * without the index.
   */
  static ClientOptions multiplexed(RedisSettings settings, Duration connectTimeout) {
    return common(ClientOptions.builder(), settings, connectTimeout)
        .timeoutOptions(TIMEOUTS)
        .useHashIndexQueue(false)
        .build();
  }

  static ClusterClientOptions cluster(RedisSettings settings, Duration connectTimeout) {
    ClusterClientOptions.Builder options = ClusterClientOptions.builder();
    common(options, settings, connectTimeout);
    return options
        .timeoutOptions(TIMEOUTS)
        // Rejecting would also refuse the first command to each node that is not yet connected.
        // Nothing is kept for later even so: ClusterClient closes a socket's queue as it dies.
        .disconnectedBehavior(DisconnectedBehavior.ACCEPT_COMMANDS)
        // A MOVED may name a node that has joined since the last look.
        .validateClusterNodeMembership(false)
        .topologyRefreshOptions(
            ClusterTopologyRefreshOptions.builder()
                .enablePeriodicRefresh(Duration.ofMinutes(1))
                .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(1))
                .build())
        .build();
  }

  static boolean hasConnectTimeout(ClientOptions options, Duration connectTimeout) {
    return options.getSocketOptions().getConnectTimeout().equals(connectTimeout);
  }

  private static SslOptions.Builder tls(RedisSettings settings) {
    SslOptions.Builder tls = SslOptions.builder();
    String trustStore = settings.trustStore();
    if (trustStore != null && trustStore.matches("(?i).*\\.(pem|crt)")) {
      tls.trustManager(new File(trustStore));
    } else if (trustStore != null) {
      tls.truststore(new File(trustStore), settings.trustStorePassword());
    }
    String keyStore = settings.keyStore();
    if (keyStore != null) {
      tls.keystore(
          new File(keyStore), Objects.toString(settings.keyStorePassword(), "").toCharArray());
    }
    return tls;
  }

  /** Times borrowers' commands. The shared connection's need no timer, as their callers wait. */
  private static final class BorrowersTimeout extends TimeoutOptions.TimeoutSource {
    @Override
    public long getTimeout(RedisCommand<?, ?, ?> command) {
      Tracked<?, ?, ?> tracked = CommandWrapper.unwrap(command, Tracked.class);
      return tracked == null ? -1 : tracked.timeoutNanos;
    }

    @Override
    public TimeUnit getTimeUnit() {
      return TimeUnit.NANOSECONDS;
    }
  }
}
