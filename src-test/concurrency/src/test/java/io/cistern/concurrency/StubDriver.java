package io.cistern.concurrency;

import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.test.AbstractDriver;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;

/** Its connections note each call that changes or uses them after a borrower has claimed them. */
public final class StubDriver extends AbstractDriver {
  private static final class State {
    volatile boolean autoCommit = true;
    volatile boolean claimed;
    volatile String disturbedBy = "";
  }

  /** The settings of a pool with three idle connections of this driver's. */
  static Configuration<JdbcSettings> settings(boolean multiplexing) {
    return Configuration.read(
        JdbcSettings.class,
        Map.ofEntries(
            Map.entry("url", "jdbc:stub:"),
            Map.entry("driverClassName", StubDriver.class.getName()),
            Map.entry("initialSize", "3"),
            Map.entry("maxWaitMillis", "-1"),
            Map.entry("shutdownWaitMillis", "0"),
            Map.entry("multiplexing", String.valueOf(multiplexing))));
  }

  public StubDriver() {
    super("jdbc:stub:");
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
            || method.startsWith("execute")
            || method.equals("rollback"))) {
      state.disturbedBy = method;
    }
    switch (method) {
      case "setAutoCommit" -> state.autoCommit = (Boolean) arguments[0];
      case "nativeSQL" -> {
        state.disturbedBy =
            state.claimed && arguments[0].equals("claim") ? "a second borrower" : state.disturbedBy;
        state.claimed = true;
      }
      default -> {}
    }
    return switch (method) {
      case "getAutoCommit" -> state.autoCommit;
      case "nativeSQL" -> state.disturbedBy;
      case "createStatement" -> stub(Statement.class, state);
      case "isValid" -> true;
      // A statement tells in which mode it has run.
      case "executeUpdate" -> state.autoCommit ? 1 : 0;
      default -> result == boolean.class ? (Object) false : result == int.class ? (Object) 0 : null;
    };
  }
}
