package io.cistern.redis.internal.lettuce;

/**
 * Makes a stack overflow happen before a step that must not stop halfway. Lettuce and Netty count
 * writers and claim places in queues on the caller's thread, and an event loop that all pools share
 * would wait forever for a caller that overflowed in between.
 */
public final class StackReserve {
  private static final int FRAMES = 64;

  private StackReserve() {}

  /** Throws a {@link StackOverflowError} unless a few kilobytes of stack are left. */
  public static void require() {
    long unused = descend(FRAMES, 1, 2, 3, 4, 5, 6);
  }

  /** The values are needed after the call, so that even a compiled frame has to hold them. */
  private static long descend(int frames, long a, long b, long c, long d, long e, long f) {
    if (frames == 0) {
      return a;
    }
    long below = descend(frames - 1, a + 1, b + 1, c + 1, d + 1, e + 1, f + 1);
    return (((((below ^ a) + b) ^ c) + d) ^ e) + f;
  }
}
