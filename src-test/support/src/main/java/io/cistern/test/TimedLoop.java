package io.cistern.test;

import java.util.concurrent.TimeUnit;

/** Repeats work on the calling thread for a time. It also runs inside a server. */
public final class TimedLoop {
  /** The work to repeat. */
  public interface Work<E extends Exception> {
    void run() throws E;
  }

  private TimedLoop() {}

  /** Runs the work at least once, and returns the mean nanoseconds of a run. */
  public static <E extends Exception> double nanosPerRun(long millis, Work<E> work) throws E {
    long limit = TimeUnit.MILLISECONDS.toNanos(millis);
    long start = System.nanoTime();
    long runs = 0;
    long took;
    do {
      work.run();
      runs++;
      took = System.nanoTime() - start;
    } while (took < limit);
    return (double) took / runs;
  }
}
