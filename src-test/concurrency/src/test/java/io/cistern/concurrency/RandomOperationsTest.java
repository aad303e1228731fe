package io.cistern.concurrency;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Has Lincheck combine the engine's operations at random, and interleave them. */
@Timeout(value = 2, unit = TimeUnit.HOURS) // For the long form. Lincheck ends a hang itself.
class RandomOperationsTest {
  @Test
  void anyOperationsOnThreeThreadsAreSound() {
    ModelChecks.options()
        .threads(3)
        .actorsBefore(0)
        .actorsPerThread(2)
        .actorsAfter(0)
        .iterations(Effort.scale(10))
        .invocationsPerIteration(Effort.scale(30))
        .check(Melee.class);
  }

  /** All operations, for Lincheck to combine at random. */
  public static class Melee extends Race {
    public Melee() {
      super(TWO);
      open("a");
    }

    @Operation
    public void borrow() {
      use("a");
    }

    @Operation
    public void borrowOtherKey() {
      use("b");
    }

    @Operation
    public void reset() {
      useAndReset("a");
    }

    @Operation
    public void timeOut() {
      useWithoutWaiting("a");
    }

    @Operation
    public void interrupt() {
      useInterrupted("b");
    }

    @Operation(runOnce = true)
    public void clearAll() {
      clear();
    }

    @Operation
    public void grow() {
      resize(TWO);
    }

    @Operation
    public void shrink() {
      resize(ONE);
    }

    @Operation
    public void revoke() {
      pool.closeConnection(1);
    }

    @Operation(runOnce = true)
    public void keepHouse() {
      pass(Duration.ofSeconds(1));
      runtime.tick();
      pool.evict();
    }

    @Operation(runOnce = true)
    public void shutDown() {
      close();
    }
  }
}
