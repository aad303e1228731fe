package io.cistern.redis.internal.pubsub;

import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A channel, or a pattern of channels. */
public record Topic(ByteBuffer name, boolean pattern) {
  public Topic(byte[] name, boolean pattern) {
    this(ByteBuffer.wrap(name.clone()), pattern);
  }

  CompletableFuture<Void> subscribe(RedisPubSubAsyncCommands<Object, Object> redis) {
    Object bytes = bytes();
    return (pattern ? redis.psubscribe(bytes) : redis.subscribe(bytes)).toCompletableFuture();
  }

  void unsubscribe(RedisPubSubAsyncCommands<Object, Object> redis) {
    Object bytes = bytes();
    Futures.forget(pattern ? redis.punsubscribe(bytes) : redis.unsubscribe(bytes));
  }

  private byte[] bytes() {
    byte[] bytes = new byte[name.remaining()];
    name.get(0, bytes);
    return bytes;
  }

  // These methods are written out, since on Java 17 the generated ones keep the class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Topic that && pattern == that.pattern && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }
}
