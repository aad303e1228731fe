package io.cistern.redis.internal.multiplex;

import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** One of the template's commands. It serializes its arguments on the caller's thread. */
public interface RedisCall<T extends @Nullable Object> {
  CompletionStage<T> on(RedisClusterAsyncCommands<byte[], byte[]> redis);
}
