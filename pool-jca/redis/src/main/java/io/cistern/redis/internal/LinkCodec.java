package io.cistern.redis.internal;

import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.codec.ToByteBufEncoder;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The codec that a pooled connection is opened with. It passes all work to the borrower's codec, so
 * that one pool serves every codec, and it tells the clients' hooks which link a new socket is of.
 * It changes only between leases, when no command is under way.
 */
@SuppressWarnings("unchecked")
final class LinkCodec implements RedisCodec<Object, Object>, ToByteBufEncoder<Object, Object> {
  final Link link;
  private RedisCodec<Object, Object> current;
  private @Nullable ToByteBufEncoder<Object, Object> direct;

  LinkCodec(Link link) {
    this.link = link;
    current = (RedisCodec<Object, Object>) (RedisCodec<?, ?>) StringCodec.UTF8;
    direct = (ToByteBufEncoder<Object, Object>) current;
  }

  void use(RedisCodec<?, ?> codec) {
    if (current != codec) {
      current = (RedisCodec<Object, Object>) codec;
      direct = codec instanceof ToByteBufEncoder ? (ToByteBufEncoder<Object, Object>) codec : null;
    }
  }

  /** Lets go of an application's codec, which would keep its class loader. */
  void forgetForeign() {
    if (current != (Object) StringCodec.UTF8) {
      use(StringCodec.UTF8);
    }
  }

  @Override
  public Object decodeKey(ByteBuffer bytes) {
    return current.decodeKey(bytes);
  }

  @Override
  public Object decodeValue(ByteBuffer bytes) {
    return current.decodeValue(bytes);
  }

  @Override
  public ByteBuffer encodeKey(Object key) {
    return current.encodeKey(key);
  }

  @Override
  public ByteBuffer encodeValue(Object value) {
    return current.encodeValue(value);
  }

  @Override
  public void encodeKey(Object key, ByteBuf target) {
    if (direct != null) {
      direct.encodeKey(key, target);
    } else {
      target.writeBytes(current.encodeKey(key));
    }
  }

  @Override
  public void encodeValue(Object value, ByteBuf target) {
    if (direct != null) {
      direct.encodeValue(value, target);
    } else {
      target.writeBytes(current.encodeValue(value));
    }
  }

  @Override
  public int estimateSize(Object keyOrValue) {
    return direct != null ? direct.estimateSize(keyOrValue) : 0;
  }

  @Override
  public boolean isEstimateExact() {
    return direct != null && direct.isEstimateExact();
  }
}
