package io.cistern.concurrency;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.session.SqlAction;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Has Lincheck interleave a JDBC handle's close with a call on another thread. */
class CloseRaceTest {
  private static final int EFFORT = Integer.getInteger("concurrency.effort", 1);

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
    List<List<Actor>> threads =
        List.of(
            List.of(new Actor(Handles.class.getMethod(borrower), List.of())),
            List.of(new Actor(Handles.class.getMethod(other), List.of())));
    new ModelCheckingOptions()
        .verifier(ModelCheckTest.NothingThrown.class)
        .minimizeFailedScenario(false)
        .loopBound(1000)
        .iterations(0)
        .invocationsPerIteration(250 * EFFORT)
        // The engine's own races have their tests, so switches are spent on the handles.
        .addGuarantee(
            forClasses(
                    (String name) ->
                        name.startsWith("io.cistern.internal")
                            && !name.matches(".*\\.(SubPool|Slot|SlotWord)"))
                .allMethods()
                .ignore())
        .addGuarantee(forClasses(Handles.class.getName()).methods("verdict").ignore())
        .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), null))
        .check(Handles.class);
  }

  /** One thread borrows a handle and shows it to the other. Whoever closes it borrows again. */
  public static final class Handles {
    private static final Configuration<JdbcSettings> SETTINGS =
        Configuration.read(
            JdbcSettings.class,
            Map.of(
                "url",
                "jdbc:stub:",
                "driverClassName",
                StubDriver.class.getName(),
                "initialSize",
                "3",
                "maxWaitMillis",
                "-1",
                "shutdownWaitMillis",
                "0"));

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

  /** Its connections note each call that changes or uses them after a borrower has claimed them. */
  public static final class StubDriver implements Driver {
    private static final class State {
      volatile boolean autoCommit = true;
      volatile boolean claimed;
      volatile String disturbedBy = "";
    }

    @Override
    public Connection connect(String url, Properties info) {
      return stub(Connection.class, new State());
    }

    private static <T> T stub(Class<T> type, State state) {
      return type.cast(
          Proxy.newProxyInstance(
              StubDriver.class.getClassLoader(),
              new Class<?>[] {type},
              (proxy, method, arguments) ->
                  answer(state, method.getName(), method.getReturnType(), arguments)));
    }

    private static Object answer(State state, String method, Class<?> result, Object[] arguments) {
      if (state.claimed
          && (method.equals("setAutoCommit")
              || method.equals("execute")
              || method.equals("rollback"))) {
        state.disturbedBy = method;
      }
      switch (method) {
        case "setAutoCommit" -> state.autoCommit = (Boolean) arguments[0];
        case "nativeSQL" -> {
          state.disturbedBy =
              state.claimed && arguments[0].equals("claim")
                  ? "a second borrower"
                  : state.disturbedBy;
          state.claimed = true;
        }
        default -> {}
      }
      return switch (method) {
        case "getAutoCommit" -> state.autoCommit;
        case "nativeSQL" -> state.disturbedBy;
        case "createStatement" -> stub(Statement.class, state);
        case "isValid" -> true;
        default ->
            result == boolean.class ? (Object) false : result == int.class ? (Object) 0 : null;
      };
    }

    @Override
    public boolean acceptsURL(String url) {
      return url.equals("jdbc:stub:");
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
      return new DriverPropertyInfo[0];
    }

    @Override
    public int getMajorVersion() {
      return 1;
    }

    @Override
    public int getMinorVersion() {
      return 0;
    }

    @Override
    public boolean jdbcCompliant() {
      return false;
    }

    @Override
    public Logger getParentLogger() {
      return Logger.getGlobal();
    }
  }
}
