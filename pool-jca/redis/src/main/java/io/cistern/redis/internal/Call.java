package io.cistern.redis.internal;

import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** One of the template's commands. It serializes as it is made, on its caller's thread. */
interface Call<T extends @Nullable Object> {
  CompletionStage<T> on(RedisClusterAsyncCommands<byte[], byte[]> redis);
}
