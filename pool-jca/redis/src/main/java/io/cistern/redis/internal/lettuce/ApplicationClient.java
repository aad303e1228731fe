package io.cistern.redis.internal.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A client that an application uses for connections outside the pool. */
public final class ApplicationClient extends NodeClient {
  private final RedisURI uri;
  private final LettuceOptions options;
  private final Consumer<ApplicationClient> onShutdown;
  private ClientOptions poolsOptions;

  public ApplicationClient(
      ClientResources resources,
      RedisURI uri,
      LettuceOptions options,
      Duration connectTimeout,
      Consumer<ApplicationClient> onShutdown) {
    super(resources, uri, options.unpooled(connectTimeout));
    this.uri = uri;
    this.options = options;
    this.onShutdown = onShutdown;
    poolsOptions = getOptions();
  }

  /**
   * Gives new connections the pool's current login and connect timeout. Options that the
   * application has set stay as they are. One thread at a time may call.
   */
  public void update(RedisCredentials login, Duration connectTimeout) {
    Logins.set(uri, () -> login);
    if (getOptions() == poolsOptions
        && !LettuceOptions.hasConnectTimeout(poolsOptions, connectTimeout)) {
      poolsOptions = options.unpooled(connectTimeout);
      setOptions(poolsOptions);
    }
  }

  @Override
  public CompletableFuture<Void> shutdownAsync(long quietPeriod, long timeout, TimeUnit unit) {
    onShutdown.accept(this);
    return super.shutdownAsync(quietPeriod, timeout, unit);
  }
}
