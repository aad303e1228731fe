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
  ColumnsHandle(
      ConnectionHandle connection, @Nullable StatementHandle statement, ResultSetMetaData raw) {
    super(connection, statement, raw);
  }

  /** Wraps metadata so that callers can still cast it to the driver's own interfaces. */
  static ResultSetMetaData of(
      ConnectionHandle connection, @Nullable StatementHandle statement, ResultSetMetaData raw) {
    ColumnsHandle handle = new ForwardingColumnsHandle(connection, statement, raw);
    Class<?>[] interfaces = raw.getClass().getInterfaces();
    if (interfaces.length == 0
        || (interfaces.length == 1 && interfaces[0] == ResultSetMetaData.class)) {
      return handle;
    }
    Class<?>[] shown =
        Stream.concat(Stream.of(ResultSetMetaData.class), Stream.of(interfaces))
            .filter(type -> Modifier.isPublic(type.getModifiers()))
            .distinct()
            .toArray(Class<?>[]::new);
    return (ResultSetMetaData)
        Proxy.newProxyInstance(raw.getClass().getClassLoader(), shown, handle::dispatch);
  }

  private @Nullable Object dispatch(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    try {
      if (method.getName().equals("equals")) {
        return proxy == requireNonNull(arguments)[0];
      }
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
