package io.cistern.redis.internal.lettuce;

import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.codec.ToByteBufEncoder;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The codec that a pooled connection is opened with. It passes all work to the borrower's codec, so
 * that one pool serves every codec. The borrower's codec changes only between leases, when no
 * command is under way.
 *
 * <p>The codec is also the only object of Cistern's that Lettuce passes to the clients' factory
 * methods, so it tells them which pooled connection a new socket belongs to.
 */
@SuppressWarnings("unchecked")
public final class SwitchableCodec
    implements RedisCodec<Object, Object>, ToByteBufEncoder<Object, Object> {
  final ConnectionObserver owner;
  private RedisCodec<Object, Object> current;
  private @Nullable ToByteBufEncoder<Object, Object> direct;

  public SwitchableCodec(ConnectionObserver owner) {
    this.owner = owner;
    current = (RedisCodec<Object, Object>) (RedisCodec<?, ?>) StringCodec.UTF8;
    direct = (ToByteBufEncoder<Object, Object>) current;
  }

  public void use(RedisCodec<?, ?> codec) {
    if (current != codec) {
      current = (RedisCodec<Object, Object>) codec;
      direct = codec instanceof ToByteBufEncoder ? (ToByteBufEncoder<Object, Object>) codec : null;
    }
  }

  /** Lets go of an application's codec, which would keep its class loader. */
  public void reset() {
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
