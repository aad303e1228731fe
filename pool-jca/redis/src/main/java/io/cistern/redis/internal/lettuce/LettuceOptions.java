package io.cistern.redis.internal.lettuce;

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
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Makes Lettuce's options for a pool. Reconnecting is off, since it would send commands twice. */
public final class LettuceOptions {
  private static final TimeoutOptions TIMEOUTS =
      TimeoutOptions.builder().timeoutSource(new BorrowersTimeout()).build();

  private final Consumer<ClientOptions.Builder> baseOptions;
  private final UnaryOperator<SslOptions.Builder> tls;

  public LettuceOptions(
      Consumer<ClientOptions.Builder> baseOptions, UnaryOperator<SslOptions.Builder> tls) {
    this.baseOptions = baseOptions;
    this.tls = tls;
  }

  /** Returns the options of a client whose connections are outside the pool. */
  ClientOptions unpooled(Duration connectTimeout) {
    return common(ClientOptions.builder(), connectTimeout).build();
  }

  /** Returns the options of a cluster's client whose connections are outside the pool. */
  public ClusterClientOptions unpooledCluster(Duration connectTimeout) {
    ClusterClientOptions.Builder options = ClusterClientOptions.builder();
    common(options, connectTimeout);
    // Without reconnects Lettuce refuses the first command to each node that is not yet connected.
    return options.autoReconnect(true).disconnectedBehavior(DisconnectedBehavior.DEFAULT).build();
  }

  private ClientOptions.Builder common(ClientOptions.Builder options, Duration connectTimeout) {
    baseOptions.accept(options);
    SslOptions.Builder baseTls = options.build().getSslOptions().mutate();
    return options
        .autoReconnect(false)
        .disconnectedBehavior(DisconnectedBehavior.REJECT_COMMANDS)
        .maintNotificationsConfig(MaintNotificationsConfig.disabled())
        .decodeBufferPolicy(Buffers.REPLIES)
        .socketOptions(
            SocketOptions.builder().connectTimeout(connectTimeout).keepAlive(true).build())
        .sslOptions(tls.apply(baseTls).handshakeTimeout(connectTimeout).build());
  }

  public ClientOptions pooled(Duration connectTimeout) {
    return pooled(ClientOptions.builder(), connectTimeout).build();
  }

  /** The queue of unanswered commands needs no index, thanks to {@link LongQueueShortcut}. */
  private ClientOptions.Builder pooled(ClientOptions.Builder options, Duration connectTimeout) {
    return common(options, connectTimeout).timeoutOptions(TIMEOUTS).useHashIndexQueue(false);
  }

  public ClusterClientOptions cluster(Duration connectTimeout) {
    ClusterClientOptions.Builder options = ClusterClientOptions.builder();
    pooled(options, connectTimeout);
    return options
        // Rejecting would also refuse the first command to each node that is not yet connected.
        // No command is kept for later even so, since a socket that dies closes its writer.
        .disconnectedBehavior(DisconnectedBehavior.ACCEPT_COMMANDS)
        // A MOVED may name a node that has joined since the topology was loaded.
        .validateClusterNodeMembership(false)
        .topologyRefreshOptions(
            ClusterTopologyRefreshOptions.builder()
                .enablePeriodicRefresh(Duration.ofMinutes(1))
                .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(1))
                .build())
        .build();
  }

  public static boolean hasConnectTimeout(ClientOptions options, Duration connectTimeout) {
    return options.getSocketOptions().getConnectTimeout().equals(connectTimeout);
  }

  /** Times borrowers' commands. A multiplexed command needs no timer, since its caller waits. */
  private static final class BorrowersTimeout extends TimeoutOptions.TimeoutSource {
    @Override
    public long getTimeout(RedisCommand<?, ?, ?> command) {
      TrackedCommand<?, ?, ?> tracked = CommandWrapper.unwrap(command, TrackedCommand.class);
      return tracked == null ? -1 : tracked.timeoutNanos;
    }

    @Override
    public TimeUnit getTimeUnit() {
      return TimeUnit.NANOSECONDS;
    }
  }
}
