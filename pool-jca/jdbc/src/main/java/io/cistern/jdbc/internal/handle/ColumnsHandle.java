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
public abstract class ColumnsHandle extends DependentHandle<ResultSetMetaData>
    implements ResultSetMetaData {
  ColumnsHandle(ConnectionHandle connection, ResultSetMetaData raw) {
    super(connection, raw);
  }

  /** Wraps metadata so that callers can still cast it to the driver's own interfaces. */
  static ResultSetMetaData of(ConnectionHandle connection, ResultSetMetaData raw) {
    ColumnsHandle handle = new ForwardingColumnsHandle(connection, raw);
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
      return method.invoke(method.getDeclaringClass().isInstance(this) ? this : open(), arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }

  /** Every driver has these at hand, and row mappers call them for each row. */
  @Forwarding.To("getColumn(Count|Label|Name)")
  final ResultSetMetaData atHand() throws SQLException {
    return checked();
  }

  @Forwarding.To(enter = "enter")
  final ResultSetMetaData open() throws SQLException {
    connection.open();
    return raw;
  }
}
