package io.cistern.mbeans;

/** The counts that a {@link PoolStatus} and a {@link KeyStatus} share. */
public interface Counts {
  int numActive();

  int numIdle();

  int numWaiters();

  int peakActive();

  long borrowedCount();

  long createdCount();

  long destroyedCount();

  long timeoutCount();

  String health();

  String lastFailure();
}
