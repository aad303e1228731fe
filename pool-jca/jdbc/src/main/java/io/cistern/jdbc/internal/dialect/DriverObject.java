package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An object of a driver's own type, which Cistern is not compiled against. */
final class DriverObject {
  private final Object target;
  private final Class<?> declaredType;
  private final Map<String, Method> getters = new ConcurrentHashMap<>();
  private final Map<String, Optional<Method>> hiddenMethods = new ConcurrentHashMap<>();

  private DriverObject(Object target, Class<?> declaredType) {
    this.target = target;
    this.declaredType = declaredType;
  }

  /** Returns the driver's connection, or null if the connection is not that driver's. */
  static @Nullable DriverObject unwrap(Connection connection, String className)
      throws SQLException {
    try {
      Class<?> type =
          Class.forName(className, false, connection.getMetaData().getClass().getClassLoader());
      return connection.isWrapperFor(type) ? new DriverObject(connection.unwrap(type), type) : null;
    } catch (ClassNotFoundException otherDriver) {
      return null;
    }
  }

  static DriverObject of(Object target) {
    return new DriverObject(target, target.getClass());
  }

  /** Returns another object of the same driver, as one of the driver's interfaces. */
  DriverObject related(Object other, String interfaceName) throws SQLException {
    try {
      return new DriverObject(
          other, Class.forName(interfaceName, false, declaredType.getClassLoader()));
    } catch (ClassNotFoundException e) {
      throw failure(interfaceName, e);
    }
  }

  /** Replaces a result of the driver's. */
  interface Replacement {
    Object of(Object result) throws SQLException;
  }

  /**
   * Returns a proxy of the object's declared interface, in which one method's results are replaced.
   */
  Object intercept(String name, Replacement replacement) {
    return Proxy.newProxyInstance(
        declaredType.getClassLoader(),
        new Class<?>[] {declaredType},
        (proxy, method, arguments) -> {
          try {
            Object result = method.invoke(target, arguments);
            return method.getName().equals(name) ? replacement.of(result) : result;
          } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
          }
        });
  }

  boolean has(String method) {
    return Arrays.stream(target.getClass().getMethods())
        .anyMatch(each -> each.getName().equals(method));
  }

  /** Calls a public method without arguments. */
  @Nullable Object call(String name) throws SQLException {
    try {
      Method method = getters.get(name);
      if (method == null) {
        method = target.getClass().getMethod(name);
        if (!method.canAccess(target)) {
          // A driver that is a named module may export an interface and hide the class behind it.
          method = declaredType.getMethod(name);
        }
        getters.put(name, method);
      }
      return method.invoke(target);
    } catch (ReflectiveOperationException e) {
      throw failure(name, e);
    }
  }

  /** Calls a getter whose result is never null. */
  Object get(String getter) throws SQLException {
    return requireNonNull(call(getter), getter);
  }

  DriverObject part(String getter) throws SQLException {
    Object part = get(getter);
    return new DriverObject(part, requireNonNull(getters.get(getter)).getReturnType());
  }

  /** Whether {@link #callHidden} can call this method on this version of the driver. */
  boolean hasHidden(String name) {
    return hidden(name).isPresent();
  }

  /** Calls a method without arguments that is not public. */
  @Nullable Object callHidden(String name) throws SQLException {
    try {
      return hidden(name).orElseThrow().invoke(target);
    } catch (ReflectiveOperationException e) {
      throw failure(name, e);
    }
  }

  DriverObject hiddenPart(String getter) throws SQLException {
    Object part = requireNonNull(callHidden(getter), getter);
    return new DriverObject(part, part.getClass());
  }

  private Optional<Method> hidden(String name) {
    return hiddenMethods.computeIfAbsent(
        name,
        unused ->
            Stream.<Class<?>>iterate(target.getClass(), Objects::nonNull, Class::getSuperclass)
                .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                .filter(method -> method.getName().equals(name) && method.getParameterCount() == 0)
                .findFirst()
                .filter(Method::trySetAccessible));
  }

  void setProperty(String property, @Nullable Object value) throws SQLException {
    try {
      Class<?> type = target.getClass().getMethod("get" + property).getReturnType();
      Method setter = target.getClass().getMethod("set" + property, type);
      (setter.canAccess(target) ? setter : declaredType.getMethod("set" + property, type))
          .invoke(target, value);
    } catch (ReflectiveOperationException e) {
      throw failure("set" + property, e);
    }
  }

  /** Reads a private field. Returns null if this version of the driver has none, or hides it. */
  @Nullable Object field(String name) {
    try {
      return openField(name).get(target);
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** Writes such a field, and tells whether there is one. */
  boolean setField(String name, Object value) {
    try {
      openField(name).set(target, value);
      return true;
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }

  private Field openField(String name) throws NoSuchFieldException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      try {
        Field field = type.getDeclaredField(name);
        var unused = field.trySetAccessible();
        return field;
      } catch (NoSuchFieldException e) {
        // The field may be inherited.
      }
    }
    throw new NoSuchFieldException(name);
  }

  private static SQLException failure(String method, ReflectiveOperationException e) {
    if (e.getCause() instanceof Error error) {
      throw error;
    }
    return e.getCause() instanceof SQLException failure
        ? failure
        : new SQLException("The driver's " + method + " failed", e);
  }
}
