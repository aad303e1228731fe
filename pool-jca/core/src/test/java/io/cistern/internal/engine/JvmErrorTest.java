package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real stack overflows and a really full heap, inside the engine. */
class JvmErrorTest extends EngineFixture {
  private static final int CAP = 3;

  /** How many frames above the end of the stack each operation is tried. */
  private static final int DEPTHS = 150;

  /** The borrower's side of one attempt. A thread without stack can still write these fields. */
  private Slot<Stub> borrowed;

  private int overflows;

  enum Operation {
    BORROW_IDLE,
    BORROW_WITH_VALIDATION,
    BORROW_FROM_ANOTHER_KEY,
    RETURN_TO_WAITER,
    RESET,
    REVOKE,
    REPORT_BROKEN,
    CLEAR
  }

  @ParameterizedTest
  @EnumSource(Operation.class)
  void aStackOverflowAnywhereInAnOperationLosesNothing(Operation operation) throws Exception {
    start(
        "maxTotal=" + CAP,
        "maxWaitMillis=-1",
        "validationQueryTimeout=3600",
        "connectTimeoutMillis=3600000",
        "leakThresholdMillis=0");
    Thread housekeeper = new Thread(this::tickUntilInterrupted);
    housekeeper.start();
    try {
      // The first round links the code, far from the end of the stack.
      for (int spare = -1; spare < DEPTHS; spare++) {
        tryWithSpareFrames(operation, spare < 0 ? 1500 : spare);
      }
      pool.close();
    } finally {
      housekeeper.interrupt();
      housekeeper.join();
    }
    assertThat(overflows).isPositive();
    assertThat(connector.mostOpen.get()).isLessThanOrEqualTo(CAP);
  }

  private void tryWithSpareFrames(Operation operation, int spare) throws Exception {
    List<Slot<Stub>> held = new ArrayList<>(borrow("a", CAP));
    assertThat(held).noneMatch(slot -> slot.connection().dead);
    Slot<Stub> slot = held.remove(0);
    long lease = slot.lease();
    Future<Slot<Stub>> waiting = operation == Operation.RETURN_TO_WAITER ? queue("a") : null;
    if (operation.name().startsWith("BORROW") || operation == Operation.CLEAR) {
      release(slot);
    }
    if (operation == Operation.BORROW_WITH_VALIDATION) {
      slot.subPool().suspect();
    }

    Thread deep =
        new Thread(null, () -> descend(spare, operation, slot, lease), "deep", 256 * 1024);
    deep.start();
    deep.join();

    if (borrowed != null) {
      release(borrowed);
      borrowed = null;
    }
    // A call that overflowed on its way in has not reached the engine, so the borrower tidies up.
    slot.connection().dead = slot.closeRequest != null;
    if (slot.failedLease != lease) {
      slot.release(lease);
      slot.endReset(lease);
    }
    if (waiting != null) {
      release(served(waiting));
    }
    held.forEach(EngineFixture::release);
  }

  /** Overflows the stack, comes back some frames, and tries the operation there. */
  @SuppressWarnings("InfiniteRecursion")
  private int descend(int spare, Operation operation, Slot<Stub> slot, long lease) {
    int above;
    try {
      above = descend(spare, operation, slot, lease) + 1;
    } catch (StackOverflowError e) {
      above = 0;
    }
    if (above == spare) {
      try {
        switch (operation) {
          case BORROW_IDLE, BORROW_WITH_VALIDATION -> borrowed = pool.borrow("a");
          case BORROW_FROM_ANOTHER_KEY -> borrowed = pool.borrow("b");
          case RETURN_TO_WAITER -> slot.release(lease);
          case RESET -> {
            slot.beginReset(lease);
            slot.endResetAndValidate(lease);
          }
          case REVOKE -> slot.revoke(lease, CloseReason.REVOKED);
          case REPORT_BROKEN -> slot.reportBroken();
          case CLEAR -> pool.clear(CloseReason.CLEARED);
        }
      } catch (StackOverflowError e) {
        overflows++;
      } catch (BorrowException e) {
        throw new AssertionError(e);
      }
    }
    return above;
  }

  private void tickUntilInterrupted() {
    while (!Thread.currentThread().isInterrupted()) {
      passFrozen(Duration.ofMillis(10));
      runtime.tick();
      LockSupport.parkNanos(100_000);
    }
  }

  @Test
  void aFailedLeaseIsNeverLentAgainThoughItsBorrowerReturnsIt() throws Exception {
    startPinned();
    release(pool.borrow("a"));
    Slot<Stub> slot = pool.borrow("a");
    slot.failedLease = slot.lease();
    slot.release(slot.lease());
    assertThat(borrow("a")).isNotSameAs(slot);
  }

  @Test
  void aPoolOutlivesAFullHeap() throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx16m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                FullHeap.class.getName())
            .redirectErrorStream(true)
            .start();
    try {
      String output = new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertThat(jvm.waitFor()).as(output).isZero();
    } finally {
      jvm.destroyForcibly();
    }
  }
}
