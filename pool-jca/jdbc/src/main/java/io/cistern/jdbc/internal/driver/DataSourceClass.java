package io.cistern.jdbc.internal.driver;

import static java.util.Objects.requireNonNull;

import io.cistern.SettingsException;
import io.cistern.internal.connect.UserClasses;
import io.cistern.internal.settings.Values;
import io.cistern.internal.text.Texts;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.function.Function;
import javax.sql.CommonDataSource;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;

/** A driver's data source class, made and configured anew for each connect. */
final class DataSourceClass {
  private static final Map<Class<?>, Function<String, Object>> PARSERS =
      Map.of(
          String.class, text -> text,
          String[].class, text -> text.split("\\s*,\\s*", -1),
          int[].class,
              text ->
                  Arrays.stream(text.split("\\s*,\\s*", -1)).mapToInt(Integer::parseInt).toArray(),
          int.class, Integer::valueOf,
          Integer.class, Integer::valueOf,
          long.class, Long::valueOf,
          short.class, Short::valueOf,
          boolean.class, Values::flag,
          Boolean.class, Values::flag);

  private final UserClasses classes;
  private final Class<?> type;
  private final boolean xa;

  DataSourceClass(UserClasses classes, String className, boolean preferXa) {
    this.classes = classes;
    CommonDataSource sample =
        classes.instantiate("dataSourceClassName", className, CommonDataSource.class);
    type = sample.getClass();
    xa = sample instanceof XADataSource && (preferXa || !(sample instanceof DataSource));
    if (!xa && !(sample instanceof DataSource)) {
      throw new SettingsException(
          classes.poolName(),
          "dataSourceClassName " + className + " is neither a DataSource nor an XADataSource");
    }
  }

  Class<?> type() {
    return type;
  }

  boolean isXa() {
    return xa;
  }

  CommonDataSource configure(@Nullable String url, Map<String, String> properties) {
    CommonDataSource source =
        classes.instantiate("dataSourceClassName", type.getName(), CommonDataSource.class);
    // The URL is set first, because some classes rebuild all their properties from the URL.
    if (url != null) {
      set(source, "url", url);
    }
    properties.entrySet().stream()
        .sorted(Comparator.comparing(property -> !property.getKey().equalsIgnoreCase("url")))
        .forEach(property -> set(source, property.getKey(), property.getValue()));
    return source;
  }

  private void set(CommonDataSource source, String name, String value) {
    Method setter =
        Arrays.stream(type.getMethods())
            .filter(
                method ->
                    method.getName().equalsIgnoreCase("set" + name)
                        && method.getParameterCount() == 1)
            .filter(method -> PARSERS.containsKey(method.getParameterTypes()[0]))
            .min(Comparator.comparing(method -> method.getParameterTypes()[0] != String.class))
            .orElseThrow(
                () ->
                    new SettingsException(
                        classes.poolName(),
                        type.getName() + " has no property " + Texts.quote(name)));
    try {
      setter.invoke(
          source, requireNonNull(PARSERS.get(setter.getParameterTypes()[0])).apply(value));
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      // The cause is left out, because it would quote the value, which may be a secret.
      throw new SettingsException(
          classes.poolName(),
          type.getName() + " does not take the value of its property " + Texts.quote(name));
    }
  }
}
