package io.cistern.internal.runtime;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds a service that starts at its first use.
 *
 * <ul>
 *   <li>One thread at a time tries to start the service. After a failed start the next use tries
 *       again.
 *   <li>Nothing starts after {@link #close}, which waits for a start that is under way.
 *   <li>Getting a service that has started takes no lock, also after {@code close}.
 * </ul>
 */
public final class LazyStart<T> {
  private final Supplier<T> starter;
  private final Supplier<? extends RuntimeException> refusal;

  /** A monitor would pin a virtual thread's carrier for the whole start. */
  private final ReentrantLock lock = new ReentrantLock();

  private volatile @Nullable T service;
  private volatile boolean closed;

  /**
   * Starts nothing yet.
   *
   * @param refusal makes the exception for a first use that comes after {@link #close}
   */
  public LazyStart(Supplier<T> starter, Supplier<? extends RuntimeException> refusal) {
    this.starter = starter;
    this.refusal = refusal;
  }

  /** Returns the service, and starts it if this is its first use. */
  public T get() {
    T started = service;
    return started != null ? started : start();
  }

  public @Nullable T ifStarted() {
    return service;
  }

  public boolean isClosed() {
    return closed;
  }

  /** Forbids a later start. The first call returns the service, if any, for the caller to stop. */
  public @Nullable T close() {
    lock.lock();
    try {
      T toStop = closed ? null : service;
      closed = true;
      return toStop;
    } finally {
      lock.unlock();
    }
  }

  private T start() {
    lock.lock();
    try {
      T started = service;
      if (started == null) {
        if (closed) {
          throw refusal.get();
        }
        started = starter.get();
        service = started;
      }
      return started;
    } finally {
      lock.unlock();
    }
  }
}
