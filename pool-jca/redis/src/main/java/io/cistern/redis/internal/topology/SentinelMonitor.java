package io.cistern.redis.internal.topology;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.MapOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Learns the master by listening to every Sentinel, and believes the Sentinel with the highest
 * configuration epoch. This object's monitor guards the epoch and the change of master.
 */
final class SentinelMonitor {
  /**
   * The leading Sentinel names the new master from the first event on. The second event may come
   * seconds later.
   */
  private static final List<String> EVENTS = List.of("+promoted-slave", "+switch-master");

  private final Supplier<RedisAddress> address;
  private final String masterName;
  private final Runnable onSwitch;
  private final List<TopologyPoller> pollers = new ArrayList<>();
  private final Set<Sentinel> silent = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> firstAnswer = new CompletableFuture<>();
  private final int sentinels;
  private volatile @Nullable InetSocketAddress master;
  private long epoch = -1;

  SentinelMonitor(
      PoolContext context, RedisClient client, Supplier<RedisAddress> address, Runnable onSwitch) {
    this.onSwitch = onSwitch;
    this.address = address;
    masterName = address.get().masterName();
    sentinels = address.get().sentinels().size();
    for (int index = 0; index < sentinels; index++) {
      pollers.add(
          new TopologyPoller(context.resources().scheduler(), client, new Sentinel(index), EVENTS));
    }
  }

  InetSocketAddress master(long waitMillis) throws Exception {
    if (master == null) {
      firstAnswer.get(waitMillis, TimeUnit.MILLISECONDS);
    }
    return requireNonNull(master);
  }

  /**
   * Has the next answer believed whatever its epoch, since Sentinels that are set up anew start at
   * 0.
   */
  synchronized void forgetEpoch() {
    epoch = -1;
  }

  CompletableFuture<Void> close() {
    return CompletableFuture.allOf(
        pollers.stream().map(TopologyPoller::close).toArray(CompletableFuture[]::new));
  }

  private void onAnswer(long configEpoch, InetSocketAddress named) {
    boolean switched;
    synchronized (this) {
      if (configEpoch < epoch) {
        return;
      }
      epoch = configEpoch;
      switched = master != null && !named.equals(master);
      master = named;
    }
    firstAnswer.complete(null);
    if (switched) {
      LOG.log(
          Level.INFO,
          "Redis master \"{0}\" is now {1}",
          masterName,
          named.getHostString() + ":" + named.getPort());
      onSwitch.run();
    }
  }

  private final class Sentinel implements TopologyPoller.Query {
    private final int index;

    Sentinel(int index) {
      this.index = index;
    }

    @Override
    public RedisURI server() {
      return address.get().sentinels().get(index);
    }

    @Override
    public CompletionStage<?> ask(RedisPubSubAsyncCommands<String, String> server) {
      // The epoch is asked for first, so that the address is at least as new as the epoch.
      CompletionStage<Map<String, String>> state =
          send(server, "MASTER", new MapOutput<>(StringCodec.UTF8));
      CompletionStage<List<String>> named =
          send(server, "GET-MASTER-ADDR-BY-NAME", new ValueListOutput<>(StringCodec.UTF8));
      return state.thenAcceptBoth(
          named,
          (fields, hostAndPort) -> {
            String host = hostAndPort.get(0);
            onAnswer(
                Long.parseLong(fields.get("config-epoch")),
                InetSocketAddress.createUnresolved(host, Integer.parseInt(hostAndPort.get(1))));
          });
    }

    private <T> CompletionStage<T> send(
        RedisPubSubAsyncCommands<String, String> server,
        String subcommand,
        CommandOutput<String, String, T> output) {
      return server.dispatch(
          CommandType.SENTINEL,
          output,
          new CommandArgs<>(StringCodec.UTF8).add(subcommand).add(masterName));
    }

    @Override
    public void unanswered(Throwable failure) {
      silent.add(this);
      if (silent.size() == sentinels) {
        firstAnswer.completeExceptionally(failure);
      }
    }
  }
}
