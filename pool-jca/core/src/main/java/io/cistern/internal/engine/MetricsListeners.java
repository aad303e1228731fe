package io.cistern.internal.engine;

import io.cistern.MetricsListener;
import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.runtime.Failures;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.function.ObjLongConsumer;

/**
 * One pool's metrics listeners.
 *
 * <ul>
 *   <li>The fast borrow and return never read this object. While there is a listener, a borrow
 *       leaves its slot's SAMPLE flag up, and that flag sends every lease down the timed path.
 *   <li>The array of listeners is replaced, never changed, and only under this object's monitor.
 *   <li>No listener is called under a lock, and no exception of a listener reaches the pool.
 * </ul>
 */
final class MetricsListeners {
  private static final MetricsListener[] NONE = {};

  private volatile MetricsListener[] listeners = NONE;
  private volatile boolean failureLogged;
  private boolean closed;

  synchronized boolean isClosed() {
    return closed;
  }

  boolean isEmpty() {
    return listeners.length == 0;
  }

  /** Adds a listener, unless the pool has closed, and tells whether it did. */
  synchronized boolean add(MetricsListener listener) {
    if (!closed) {
      MetricsListener[] more = Arrays.copyOf(listeners, listeners.length + 1);
      more[more.length - 1] = listener;
      listeners = more;
    }
    return !closed;
  }

  synchronized void remove(MetricsListener listener) {
    listeners =
        Arrays.stream(listeners)
            .filter(other -> !other.equals(listener))
            .toArray(MetricsListener[]::new);
  }

  void borrowed(long waited) {
    tell(listeners, MetricsListener::borrowed, waited);
  }

  void borrowFailed(Kind kind) {
    if (kind == Kind.TIMEOUT || kind == Kind.EXHAUSTED) {
      tell(listeners, (listener, unused) -> listener.timedOut(), 0);
    }
  }

  void returned(long held) {
    tell(listeners, MetricsListener::returned, held);
  }

  void connected(long took) {
    tell(listeners, MetricsListener::connected, took);
  }

  void poolClosed() {
    tell(dropAll(), (listener, unused) -> listener.poolClosed(), 0);
  }

  private synchronized MetricsListener[] dropAll() {
    MetricsListener[] last = listeners;
    listeners = NONE;
    closed = true;
    return last;
  }

  private void tell(MetricsListener[] all, ObjLongConsumer<MetricsListener> event, long nanos) {
    for (MetricsListener listener : all) {
      try {
        event.accept(listener, nanos);
      } catch (VirtualMachineError e) {
        throw e;
      } catch (Throwable e) {
        // A listener that fails at every borrow must not flood the log.
        Failures.log(failureLogged ? Level.DEBUG : Level.WARNING, "A metrics listener failed", e);
        failureLogged = true;
      }
    }
  }
}
