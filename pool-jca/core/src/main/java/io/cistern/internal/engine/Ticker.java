package io.cistern.internal.engine;

/** A monotonic clock, which tests can replace. */
@FunctionalInterface
public interface Ticker {
  Ticker SYSTEM = System::nanoTime;

  long nanos();
}
