package io.cistern.concurrency;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Has Lincheck interleave a JDBC handle's calls with a close, or a taking of its connection, on
 * another thread.
 */
class CloseRaceTest {
  @ParameterizedTest
  @CsvSource({
    "borrowAndSet, close",
    "borrowAndClose, set",
    "borrowAndExecute, close",
    "borrowAndClose, execute",
    "borrowAndClose, close"
  })
  void noCallOfAClosedHandleReachesTheNextBorrowersConnection(String borrower, String other)
      throws Exception {
    options()
        .addCustomScenario(ModelChecks.pair(Handles.class, borrower, other))
        .check(Handles.class);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        MultiplexingRaces.TakeAgainstStatement.class,
        MultiplexingRaces.TakeAgainstClose.class
      })
  void takingAConnectionNeverDisturbsItsHolderOrTheNextBorrower(Class<?> race) throws Exception {
    options().addCustomScenario(ModelChecks.pair(race, "first", "second")).check(race);
  }

  private static ModelCheckingOptions options() {
    return new ModelCheckingOptions()
        .verifier(ModelChecks.NothingThrown.class)
        .minimizeFailedScenario(false)
        .loopBound(1000)
        .iterations(0)
        .invocationsPerIteration(Effort.scale(250))
        // The engine's own races have their tests, so switches are spent on the handles.
        .addGuarantee(
            forClasses(
                    (String name) ->
                        name.startsWith("io.cistern.internal")
                            && !name.matches(".*\\.(SubPool|Slot|SlotWord)"))
                .allMethods()
                .ignore())
        .addGuarantee(
            forClasses((String name) -> name.startsWith("io.cistern.concurrency"))
                .methods("verdict")
                .ignore());
  }

  /** One thread borrows a handle and shows it to the other. Whoever closes it borrows again. */
  public static final class Handles {
    private static final Configuration<JdbcSettings> SETTINGS = StubDriver.settings(false);

    private final PoolRuntime runtime = new PoolRuntime(Runnable::run, loop -> {}, () -> 0);
    private final JdbcPool pool =
        new JdbcPool(SETTINGS, runtime, getClass().getClassLoader(), false);
    private final AtomicInteger finished = new AtomicInteger();
    private final Queue<Connection> next = new ConcurrentLinkedQueue<>();
    private volatile Connection shown;

    public void borrowAndSet() throws SQLException {
      borrow();
      set();
    }

    public void borrowAndExecute() throws SQLException {
      borrow();
      execute();
    }

    public void borrowAndClose() throws SQLException {
      borrow();
      close();
    }

    public void set() throws SQLException {
      use(() -> shown.setAutoCommit(false));
    }

    public void execute() throws SQLException {
      use(() -> shown.createStatement().execute("select 1"));
    }

    public void close() throws SQLException {
      use(
          () -> {
            shown.close();
            Connection mine = pool.borrow(JdbcKey.DEFAULT, null);
            next.add(mine);
            mine.nativeSQL("claim");
          });
    }

    private void borrow() throws SQLException {
      shown = pool.borrow(JdbcKey.DEFAULT, null);
    }

    private void use(SqlAction step) throws SQLException {
      try {
        if (shown != null) {
          step.run();
        }
      } catch (SQLException e) {
        if (!"08003".equals(e.getSQLState())) {
          throw e;
        }
      }
      if (finished.incrementAndGet() == 2) {
        verdict();
      }
    }

    private void verdict() throws SQLException {
      try (runtime) {
        for (Connection mine : next) {
          if (!mine.getAutoCommit() || !mine.nativeSQL("disturbed?").isEmpty()) {
            throw new AssertionError("The next borrower was disturbed");
          }
        }
      }
    }
  }
}
