package io.cistern.redis.internal;

import io.lettuce.core.protocol.DecodeBufferPolicy;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;

/** The sizes of buffers, and how they grow. */
final class Buffers {
  static final int LARGEST_READ = 256 * 1024;

  /** Up to this Netty doubles a buffer, and from there it only adds as much again. */
  private static final int DOUBLED = 4 << 20;

  private static final int SMALL = 64 * 1024;

  /** Keeps a socket's replies at the front of their buffer, which outlasts no very large one. */
  static final DecodeBufferPolicy REPLIES =
      new DecodeBufferPolicy() {
        @Override
        public void afterPartialDecode(ByteBuf replies) {
          growAhead(replies.discardReadBytes());
        }

        @Override
        public void afterDecoding(ByteBuf replies) {
          if (replies.discardReadBytes().capacity() >= DOUBLED && !replies.isReadable()) {
            replies.capacity(SMALL);
          }
        }
      };

  private Buffers() {}

  /**
   * Lettuce gathers replies on the heap with this, where text is read without a further copy. Only
   * single reads and writes are direct, so chunks of two megabytes do.
   */
  static ByteBufAllocator newAllocator() {
    return new PooledByteBufAllocator(
        /* preferDirect= */ false,
        PooledByteBufAllocator.defaultNumHeapArena(),
        PooledByteBufAllocator.defaultNumDirectArena(),
        /* pageSize= */ 8192,
        /* maxOrder= */ 8,
        PooledByteBufAllocator.defaultSmallCacheSize(),
        PooledByteBufAllocator.defaultNormalCacheSize(),
        /* useCacheForAllThreads= */ false);
  }

  /** Grows a large buffer by half before it is full, so that filling it takes linear time. */
  static void growAhead(ByteBuf buffer) {
    int capacity = buffer.capacity();
    if (capacity >= DOUBLED && buffer.writableBytes() < capacity / 8 && capacity < 1 << 30) {
      buffer.capacity(capacity + capacity / 2);
    }
  }
}
