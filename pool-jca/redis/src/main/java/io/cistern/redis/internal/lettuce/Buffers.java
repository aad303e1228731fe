package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.DecodeBufferPolicy;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;

/** The sizes of buffers, and how they grow. */
final class Buffers {
  static final int LARGEST_READ = 256 * 1024;

  /** Netty doubles a buffer up to this size, and beyond it grows the buffer by this much. */
  private static final int DOUBLED = 4 << 20;

  private static final int SMALL = 64 * 1024;

  /**
   * Keeps a socket's replies at the front of their buffer, and shrinks the buffer after a very
   * large reply.
   */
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
   * Makes an allocator with which Lettuce gathers replies on the heap, where text is read without a
   * further copy. Only single reads and writes use direct memory, so chunks of two megabytes
   * suffice.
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
