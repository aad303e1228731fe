package io.cistern.jedis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A future whose waits outlast an interrupt and keep its flag, as a read of Jedis's own socket
 * does. Giving up would lose the reply to a command that runs all the same, such as a pop.
 */
final class Uninterruptible<T> extends CompletableFuture<T> {
  /** One timed wait, which an interrupt may end. */
  interface Wait<T> {
    T upTo(long nanos) throws InterruptedException, ExecutionException, TimeoutException;
  }

  static <T> T await(Wait<T> wait, long nanos) throws ExecutionException, TimeoutException {
    long start = System.nanoTime();
    boolean interrupted = false;
    try {
      for (long left = nanos; ; left = nanos - (System.nanoTime() - start)) {
        try {
          return wait.upTo(left);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public T get(long timeout, TimeUnit unit) throws ExecutionException, TimeoutException {
    return await(nanos -> super.get(nanos, TimeUnit.NANOSECONDS), unit.toNanos(timeout));
  }
}
