package io.cistern.internal.runtime;

/** A monotonic clock, which tests can replace. */
@FunctionalInterface
public interface Ticker {
  Ticker SYSTEM = System::nanoTime;

  long nanos();
}
