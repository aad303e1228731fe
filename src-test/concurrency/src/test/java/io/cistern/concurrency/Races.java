package io.cistern.concurrency;

import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * Two threads against each other, for Lincheck to interleave and for jcstress to run on real
 * processors. jcstress finds only the methods that a class declares itself, so each has an arbiter.
 */
public final class Races {
  /** Real threads meet in a window of nanoseconds only if they keep coming back to it. */
  private static final int ROUNDS = Integer.getInteger("race.rounds", 1);

  private Races() {}

  private static void repeat(Runnable round) {
    for (int i = 0; i < ROUNDS; i++) {
      round.run();
    }
  }

  /** Two threads snatch one connection, and neither waits. */
  @JCStressTest
  @State
  public static class BorrowAgainstBorrow extends Race {
    public BorrowAgainstBorrow() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      useIfFree("a");
      repeat(() -> useIfFree("a"));
    }

    @Actor
    public void second() {
      useIfFree("a");
      repeat(() -> useIfFree("a"));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** Two threads take turns on one connection, on the fast path too. */
  @JCStressTest
  @State
  public static class ReturnAgainstBorrow extends Race {
    public ReturnAgainstBorrow() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
      use("a");
    }

    @Actor
    public void second() {
      use("a");
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The only place under the cap moves between two keys. */
  @JCStressTest
  @State
  public static class KeyAgainstKey extends Race {
    public KeyAgainstKey() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      use("b");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** A waiter gives up just as it is served. */
  @JCStressTest
  @State
  public static class TimeoutAgainstReturn extends Race {
    public TimeoutAgainstReturn() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      useWithoutWaiting("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** An interrupted waiter is served, and must pass the connection on. */
  @JCStressTest
  @State
  public static class InterruptAgainstReturn extends Race {
    public InterruptAgainstReturn() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      useInterrupted("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** A connection is evicted just as it is borrowed. */
  @JCStressTest
  @State
  public static class EvictionAgainstBorrow extends Race {
    public EvictionAgainstBorrow() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      repeat(() -> use("a"));
    }

    @Actor
    public void second() {
      repeat(
          () -> {
            pass(Duration.ofMinutes(6));
            pool.evict();
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The keep-alive starts just as the connection is borrowed. */
  @JCStressTest
  @State
  public static class ValidationAgainstBorrow extends Race {
    public ValidationAgainstBorrow() {
      super(ONE);
      open("a");
      pass(Duration.ofMinutes(3));
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      runtime.tick();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** A connection is cleared as it comes back, and is not lent again. */
  @JCStressTest
  @State
  public static class ClearAgainstReturn extends Race {
    public ClearAgainstReturn() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      clear();
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The first connection is cleared while it is being opened. */
  @JCStressTest
  @State
  public static class ClearAgainstOpen extends Race {
    public ClearAgainstOpen() {
      super(ONE);
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      clear();
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The cap is raised just as a borrower finds it reached. */
  @JCStressTest
  @State
  public static class GrowingAgainstWaiter extends Race {
    public GrowingAgainstWaiter() {
      super(ONE);
      hold("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      resize(TWO);
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The cap is lowered while the connections are in use. */
  @JCStressTest
  @State
  public static class ShrinkingAgainstBorrow extends Race {
    public ShrinkingAgainstBorrow() {
      super(TWO);
      open("a", "a");
    }

    @Actor
    public void first() {
      use("a");
      use("a");
    }

    @Actor
    public void second() {
      resize(ONE);
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** A key retires just as it is borrowed from. */
  @JCStressTest
  @State
  public static class RetirementAgainstBorrow extends Race {
    public RetirementAgainstBorrow() {
      super(ONE);
      open("a");
      runtime.tick();
      pass(Duration.ofMinutes(11));
      pool.evict();
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      runtime.tick();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** An operator takes a connection away as it comes back. */
  @JCStressTest
  @State
  public static class RevocationAgainstReturn extends Race {
    public RevocationAgainstReturn() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
      use("a");
    }

    @Actor
    public void second() {
      pool.closeConnection(1);
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** An operator takes a connection away while it is being reset. */
  @JCStressTest
  @State
  public static class ResetAgainstRevocation extends Race {
    public ResetAgainstRevocation() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      useAndReset("a");
    }

    @Actor
    public void second() {
      pool.closeConnection(1);
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** Two threads return one lease, and the slower must not end the next. */
  @JCStressTest
  @State
  public static class ReturnAgainstReturn extends Race {
    public ReturnAgainstReturn() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      useAndShowTheLease("a");
      use("a");
    }

    @Actor
    public void second() {
      returnTheShownLease();
      use("a");
      use("a");
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The pool resumes just as a borrower finds it suspended. */
  @JCStressTest
  @State
  public static class SuspensionAgainstBorrow extends Race {
    public SuspensionAgainstBorrow() {
      super(ONE);
      open("a");
      pool.setSuspended(true);
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      pool.setSuspended(false);
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The pool closes while its connection is borrowed and returned. */
  @JCStressTest
  @State
  public static class ShutdownAgainstBorrow extends Race {
    public ShutdownAgainstBorrow() {
      super(ONE);
      open("a");
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      close();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The pool closes while its first connection is being opened. */
  @JCStressTest
  @State
  public static class ShutdownAgainstOpen extends Race {
    public ShutdownAgainstOpen() {
      super(ONE);
    }

    @Actor
    public void first() {
      use("a");
    }

    @Actor
    public void second() {
      close();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }
}
