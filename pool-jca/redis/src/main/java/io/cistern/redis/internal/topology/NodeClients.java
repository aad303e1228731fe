package io.cistern.redis.internal.topology;

import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.lettuce.LettuceOptions;
import io.cistern.redis.internal.lettuce.NodeClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A pool's two Lettuce clients for single servers, which start at their first use. Multiplexed
 * connections have a client of their own, since their options differ.
 */
final class NodeClients {
  private final PoolContext context;
  private final LazyStart<NodeClient> borrowed;
  private final LazyStart<NodeClient> multiplexed;

  NodeClients(PoolContext context) {
    this.context = context;
    borrowed = lazyClient(ConnectionType.STANDALONE);
    multiplexed = lazyClient(ConnectionType.SHARED);
  }

  private LazyStart<NodeClient> lazyClient(ConnectionType type) {
    return new LazyStart<>(
        () -> new NodeClient(context.resources().get(), new RedisURI(), options(type)),
        () -> new IllegalStateException(Texts.nameOf(context.name()) + " is closed"));
  }

  /** Returns the client for a type, whose new sockets get the connect timeout that is in force. */
  NodeClient of(ConnectionType type) {
    context.requireRunning();
    NodeClient client = (type == ConnectionType.SHARED ? multiplexed : borrowed).get();
    if (!LettuceOptions.hasConnectTimeout(client.getOptions(), context.connectTimeout())) {
      client.setOptions(options(type));
    }
    return client;
  }

  private ClientOptions options(ConnectionType type) {
    return type == ConnectionType.SHARED
        ? context.options().multiplexed(context.connectTimeout())
        : context.options().pooled(context.connectTimeout());
  }

  void close() {
    Stream.of(borrowed, multiplexed)
        .map(LazyStart::close)
        .filter(Objects::nonNull)
        .forEach(NodeClient::stop);
  }
}
