package io.cistern.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result's metadata, which some drivers look up over the connection when they are asked. */
@Forwarding
public abstract class ColumnsHandle extends DescriptionHandle<ResultSetMetaData>
    implements ResultSetMetaData {
  /** The public interfaces of a driver's class of metadata, JDBC's own first. */
  private static final ClassValue<Class<?>[]> INTERFACES =
      new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> ofDriver) {
          return Stream.concat(
                  Stream.of(ResultSetMetaData.class), Stream.of(ofDriver.getInterfaces()))
              .filter(type -> Modifier.isPublic(type.getModifiers()))
              .distinct()
              .toArray(Class<?>[]::new);
        }
      };

  ColumnsHandle(
      ConnectionHandle connection, @Nullable StatementHandle statement, ResultSetMetaData raw) {
    super(connection, statement, raw);
  }

  /** Wraps metadata so that callers can still cast it to the driver's own interfaces. */
  static ResultSetMetaData of(
      ConnectionHandle connection, @Nullable StatementHandle statement, ResultSetMetaData raw) {
    ColumnsHandle handle = new ForwardingColumnsHandle(connection, statement, raw);
    Class<?>[] shown = INTERFACES.get(raw.getClass());
    if (shown.length == 1) {
      return handle;
    }
    return (ResultSetMetaData)
        Proxy.newProxyInstance(raw.getClass().getClassLoader(), shown, handle::dispatch);
  }

  private @Nullable Object dispatch(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    // Row mappers make these calls for each row or cell, so they are spared the reflection.
    return switch (method.getName()) {
      case "getColumnCount" -> getColumnCount();
      case "getColumnLabel" -> getColumnLabel((Integer) requireNonNull(arguments)[0]);
      case "getColumnName" -> getColumnName((Integer) requireNonNull(arguments)[0]);
      case "equals" -> proxy == requireNonNull(arguments)[0];
      default -> invoke(method, arguments);
    };
  }

  private @Nullable Object invoke(Method method, Object @Nullable [] arguments) throws Throwable {
    try {
      if (method.getDeclaringClass().isInstance(this)) {
        return method.invoke(this, arguments);
      }
      enterLookUp();
      try {
        return method.invoke(open(), arguments);
      } finally {
        exit();
      }
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }

  /** Every driver has these at hand, and row mappers call them for each row. */
  @Forwarding.To("getColumn(Count|Label|Name)")
  final ResultSetMetaData atHand() throws SQLException {
    return connection.lentOn ? raw : checked();
  }

  @Forwarding.To(enter = "enterLookUp")
  final ResultSetMetaData open() throws SQLException {
    connection.open();
    return raw;
  }
}
