package io.cistern.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Waiting, and threads of either kind. The code is built for Java 17, which has no virtual ones.
 */
final class Timing {
  interface Task {
    void run() throws Exception;
  }

  private static final double QUIET_SHARE = 0.1;
  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(20);

  private Timing() {}

  static void pause(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  /**
   * Repeats a warm-up until the compiler has all but finished. On two cores it takes one of them
   * for many seconds, which would be charged to whichever pool is measured first.
   */
  static void untilCompiled(Task warmUp) throws Exception {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    long start = System.nanoTime();
    double share = 1;
    while (share > QUIET_SHARE && System.nanoTime() - start < LONGEST_WARM_UP.toNanos()) {
      long began = System.nanoTime();
      long compiled = compiler.getTotalCompilationTime();
      warmUp.run();
      share = (compiler.getTotalCompilationTime() - compiled) * 1e6 / (System.nanoTime() - began);
    }
  }

  static boolean hasVirtualThreads() {
    return Runtime.version().feature() >= 21;
  }

  static ExecutorService virtualThreads() throws ReflectiveOperationException {
    return (ExecutorService)
        Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
  }

  /**
   * Runs a task on so many threads at once, waits for them all, and ends the executor. Agroal can
   * leave its last waiter waiting for ever, so what has not ended in a minute is interrupted.
   */
  static void inParallel(ExecutorService threads, int count, Callable<?> task) throws Exception {
    try {
      for (Future<?> done :
          threads.invokeAll(
              Collections.<Callable<Object>>nCopies(count, task::call), 1, TimeUnit.MINUTES)) {
        if (done.isCancelled()) {
          System.out.println("A thread never got its connection, which spoils this round.");
        } else {
          done.get();
        }
      }
    } finally {
      threads.shutdown();
    }
  }
}
