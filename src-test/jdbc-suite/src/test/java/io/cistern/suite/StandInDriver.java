package io.cistern.suite;

import com.ibm.db2.jcc.DB2Connection;
import io.cistern.test.AbstractDriver;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import oracle.jdbc.OracleConnection;

/**
 * Stands in for Oracle's or Db2's driver, behind that driver's real interface. It runs no SQL: it
 * records each text, and answers as a test has told it to. It shows what the pool sends, and not
 * that a server accepts it.
 */
public final class StandInDriver extends AbstractDriver {
  /** Gives the rows for a text, or fails. A call without SQL has its method's name for a text. */
  interface Answer {
    List<List<String>> to(String sql) throws SQLException;
  }

  /** What one test has scripted, and what the driver has been asked. */
  static final class Script {
    final List<String> sent = new CopyOnWriteArrayList<>();
    final AtomicInteger logins = new AtomicInteger();
    private final Map<String, Answer> answers = new ConcurrentHashMap<>();
    private final AtomicInteger lastId = new AtomicInteger();

    /** Answers each text that begins so. */
    void on(String beginning, Answer answer) {
      answers.put(beginning, answer);
    }

    void fail(String beginning, SQLException failure) {
      on(
          beginning,
          sql -> {
            throw failure;
          });
    }

    List<List<String>> run(String sql) throws SQLException {
      sent.add(sql);
      for (Map.Entry<String, Answer> answer : answers.entrySet()) {
        if (sql.startsWith(answer.getKey())) {
          return answer.getValue().to(sql);
        }
      }
      return sql.matches(
              "(?is).*(nextval|next value|(final|new|old) table|identity_val|generated keys).*")
          ? List.of(List.of(Integer.toString(lastId.addAndGet(100))))
          : List.of();
    }
  }

  private static final AtomicReference<Script> CURRENT = new AtomicReference<>();

  /** Gives the connections that are opened from now on a new script. */
  static Script newScript() {
    CURRENT.set(new Script());
    return CURRENT.get();
  }

  public StandInDriver() {
    super("jdbc:");
  }

  @Override
  public Connection connect(String url, Properties info) throws SQLException {
    Script script = CURRENT.get();
    script.logins.incrementAndGet();
    script.run("connect");
    boolean isOracle = url.startsWith("jdbc:oracle:");
    Map<String, Object> state = new HashMap<>();
    state.put("AutoCommit", true);
    state.put("TransactionIsolation", Connection.TRANSACTION_READ_COMMITTED);
    state.put("ClientInfo", new Properties());
    Object metaData =
        fake(
            DatabaseMetaData.class,
            new HashMap<>(
                Map.of(
                    "DatabaseProductName",
                        isOracle
                            ? "Oracle"
                            : url.startsWith("jdbc:ids:") ? "IDS/UNIX64" : "DB2/LINUXX8664",
                    "DatabaseProductVersion", isOracle ? "23.4.0" : "SQL12010",
                    "DatabaseMajorVersion", isOracle ? 23 : 12,
                    "DriverName", "stand-in",
                    "DriverVersion", "23.4.0")),
            (self, method, arguments) ->
                method.getName().equals("dataDefinitionCausesTransactionCommit") ? isOracle : null);
    state.put("MetaData", metaData);
    return (Connection)
        fake(
            isOracle ? OracleConnection.class : DB2Connection.class,
            state,
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "createStatement", "prepareStatement", "prepareCall" ->
                      statement(script, self, method, arguments);
                  case "isValid" -> true;
                  // IBM's driver leaves autocommit mode for the length of a request.
                  case "beginRequest", "endRequest" ->
                      isOracle
                          ? null
                          : state.put("AutoCommit", method.getName().equals("endRequest"));
                  case "commit", "rollback", "resetDB2Connection" -> script.run(method.getName());
                  default -> null;
                });
  }

  private static Object statement(Script script, Object owner, Method maker, Object[] prepared) {
    Map<String, Object> state = new HashMap<>(Map.of("Connection", owner, "UpdateCount", -1));
    List<String> batch = new ArrayList<>();
    return fake(
        maker.getReturnType(),
        state,
        (self, method, arguments) -> {
          Object[] withSql = arguments.length > 0 ? arguments : prepared;
          String sql = withSql.length > 0 ? String.valueOf(withSql[0]) : "";
          return switch (method.getName()) {
            case "executeQuery" -> rows(script.run(sql));
            case "getGeneratedKeys" -> rows(script.run("generated keys"));
            case "execute" -> script.run(sql) == null;
            case "executeUpdate" -> script.run(sql) == null ? 0 : 1;
            case "addBatch" -> batch.add(sql);
            case "executeBatch" -> {
              int[] counts = new int[batch.size()];
              for (int i = 0; i < counts.length; i++) {
                script.run(batch.remove(0));
                counts[i] = Statement.SUCCESS_NO_INFO;
              }
              yield counts;
            }
            case "getInt", "getObject" -> 1;
            default -> null;
          };
        });
  }

  private static Object rows(List<List<String>> all) {
    Iterator<List<String>> rest = all.iterator();
    AtomicReference<List<String>> row = new AtomicReference<>();
    return fake(
        ResultSet.class,
        new HashMap<>(),
        (self, method, arguments) ->
            switch (method.getName()) {
              case "next" -> {
                row.set(rest.hasNext() ? rest.next() : null);
                yield row.get() != null;
              }
              case "getString" -> row.get().get((Integer) arguments[0] - 1);
              case "getInt" -> Integer.valueOf(row.get().get(0));
              case "getLong", "getObject" -> Long.valueOf(row.get().get(0));
              case "getBigDecimal" -> new BigDecimal(row.get().get(0));
              case "getMetaData" ->
                  fake(
                      method.getReturnType(),
                      new HashMap<>(Map.of("ColumnCount", 1, "ColumnType", Types.BIGINT)),
                      (meta, asked, with) -> asked.getReturnType() == String.class ? "id" : null);
              default -> null;
            });
  }

  /** Returns null for a call that it leaves to {@link #fake}. */
  interface Behaviour {
    Object of(Object self, Method method, Object[] arguments) throws SQLException;
  }

  /** Makes an object whose getters give what its setters were given, and otherwise nothing. */
  static Object fake(Class<?> type, Map<String, Object> state, Behaviour behaviour) {
    return Proxy.newProxyInstance(
        StandInDriver.class.getClassLoader(),
        new Class<?>[] {type},
        (self, method, given) -> {
          Object[] arguments = given == null ? new Object[0] : given;
          String name = method.getName();
          Class<?> result = method.getReturnType();
          Object value = behaviour.of(self, method, arguments);
          if (value != null) {
            return value;
          } else if (name.startsWith("set") && arguments.length == 1) {
            return state.put(name.substring(3), arguments[0]);
          }
          return switch (name) {
            case "equals" -> self == arguments[0];
            case "hashCode" -> System.identityHashCode(self);
            case "toString" -> "stand-in";
            case "unwrap" -> self;
            case "isWrapperFor" -> ((Class<?>) arguments[0]).isInstance(self);
            case "close", "abort" -> state.put("Closed", true);
            default -> state.getOrDefault(name.replaceFirst("^(get|is)", ""), nothing(result));
          };
        });
  }

  private static Object nothing(Class<?> type) {
    if (type == ResultSet.class) {
      return rows(List.of());
    } else if (type == java.sql.Array.class || type == SQLXML.class) {
      return fake(type, new HashMap<>(), (self, method, arguments) -> null);
    }
    return type.isPrimitive() && type != void.class
        ? Array.get(Array.newInstance(type, 1), 0)
        : null;
  }
}
