package io.cistern.servers.management.app;

import io.cistern.ejb.PoolAdmin;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;

/** Calls each method that PoolAdmin has, so that none can be added without a rule for its roles. */
public final class EveryMethod {
  private EveryMethod() {}

  /** Returns a line for each method: its name, "=", and its result or its exception. */
  public static String call(PoolAdmin admin, String pool) {
    Map<String, Object> arguments =
        Map.of(
            "pool",
            pool,
            "withStacks",
            true,
            "id",
            -1L,
            "lease",
            1L,
            "tenant",
            "first",
            "name",
            "maxKeys",
            "value",
            "500");
    StringBuilder lines = new StringBuilder();
    Method[] methods = PoolAdmin.class.getMethods();
    // Backwards, so that resume follows suspend, and testConnection comes before either.
    Arrays.sort(methods, Comparator.comparing(Method::getName).reversed());
    for (Method method : methods) {
      Object outcome;
      try {
        outcome =
            method.invoke(
                admin,
                Arrays.stream(method.getParameters())
                    .map(parameter -> arguments.get(parameter.getName()))
                    .toArray());
      } catch (ReflectiveOperationException e) {
        outcome = e.getCause();
      }
      lines.append(method.getName()).append('=');
      lines.append(outcome.toString().replace('\n', ' ')).append('\n');
    }
    return lines.toString();
  }
}
