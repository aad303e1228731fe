package io.cistern.redis.internal.topology;

import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.lettuce.LettuceOptions;
import io.cistern.redis.internal.lettuce.NodeClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;

/** A pool's Lettuce client for single servers, which starts at its first use. */
final class LazyNodeClient {
  private final PoolContext context;
  private final LazyStart<NodeClient> client;

  LazyNodeClient(PoolContext context) {
    this.context = context;
    client =
        new LazyStart<>(
            () -> new NodeClient(context.resources().get(), new RedisURI(), options()),
            () -> new IllegalStateException(Texts.nameOf(context.name()) + " is closed"));
  }

  /** Returns the client, whose new sockets get the connect timeout that is in force. */
  NodeClient get() {
    context.requireRunning();
    NodeClient started = client.get();
    if (!LettuceOptions.hasConnectTimeout(started.getOptions(), context.connectTimeout())) {
      started.setOptions(options());
    }
    return started;
  }

  private ClientOptions options() {
    return context.options().pooled(context.connectTimeout());
  }

  void close() {
    NodeClient started = client.close();
    if (started != null) {
      started.stop();
    }
  }
}
