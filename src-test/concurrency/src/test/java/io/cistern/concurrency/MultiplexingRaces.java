package io.cistern.concurrency;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jetbrains.lincheck.datastructures.Validate;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** The pool takes a resting handle's connection, just as the holder makes its next call. */
public final class MultiplexingRaces {
  private MultiplexingRaces() {}

  /** A handle at rest in manual commit, with a kept statement. */
  @Outcome(id = Race.SOUND, expect = Expect.ACCEPTABLE)
  @Outcome(expect = Expect.FORBIDDEN)
  public abstract static class Holding {
    private static final Configuration<JdbcSettings> SETTINGS = StubDriver.settings(true);

    private final PoolRuntime runtime = new PoolRuntime(Runnable::run, loop -> {}, () -> 0);
    private final JdbcPool pool =
        new JdbcPool(SETTINGS, runtime, getClass().getClassLoader(), false);
    private volatile String violation = Race.SOUND;
    private Connection held;
    private Statement kept;
    private Connection rival;

    Holding() {
      attempt(
          () -> {
            held = pool.borrow(JdbcKey.DEFAULT, null);
            held.setAutoCommit(false);
            kept = held.createStatement();
          });
    }

    final void runStatement() {
      attempt(() -> require(kept.executeUpdate("delete from t") == 0, "it ran in autocommit mode"));
    }

    final void close() {
      attempt(held::close);
    }

    final void takeAndBorrow() {
      pool.logical().multiplexer().takeAllAtRest();
      attempt(
          () -> {
            rival = pool.borrow(JdbcKey.DEFAULT, null);
            rival.nativeSQL("claim");
          });
    }

    final String verdict() {
      attempt(
          () -> {
            held.close();
            require(
                rival.getAutoCommit() && rival.nativeSQL("disturbed?").isEmpty(),
                "the rival was disturbed");
            rival.close();
            require(
                pool.managed().engine().view().status().numActive() == 0,
                "a connection stayed borrowed");
            require(pool.logical().openHandles().count() == 0, "a handle stayed open");
          });
      pool.close();
      return violation;
    }

    @Validate
    public final void isSound() {
      if (!verdict().equals(Race.SOUND)) {
        throw new AssertionError(violation);
      }
    }

    private void require(boolean holds, String otherwise) {
      if (!holds) {
        violation = otherwise;
      }
    }

    private void attempt(SqlAction step) {
      try {
        step.run();
      } catch (SQLException | RuntimeException e) {
        violation = e.toString();
      }
    }
  }

  /** The statement runs in its own mode, on a connection that nobody else has. */
  @JCStressTest
  @State
  public static class TakeAgainstStatement extends Holding {
    @Actor
    public void first() {
      runStatement();
    }

    @Actor
    public void second() {
      takeAndBorrow();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }

  /** The lease ends once. */
  @JCStressTest
  @State
  public static class TakeAgainstClose extends Holding {
    @Actor
    public void first() {
      close();
    }

    @Actor
    public void second() {
      takeAndBorrow();
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = verdict();
    }
  }
}
