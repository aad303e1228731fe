package io.cistern.internal.settings;

import static java.util.Objects.requireNonNull;

import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One setting, as its {@link Setting} annotation defines it. */
public record Definition(String name, Class<?> type, Setting setting) {
  /** Lists the settings that an interface defines or inherits, by name. */
  public static List<Definition> allOf(Class<? extends PoolSettings> settings) {
    return Arrays.stream(settings.getMethods())
        .filter(method -> method.isAnnotationPresent(Setting.class))
        .map(
            m ->
                new Definition(
                    m.getName(), m.getReturnType(), requireNonNull(m.getAnnotation(Setting.class))))
        .sorted(Comparator.comparing(Definition::name))
        .toList();
  }

  /**
   * Returns the unit of a time, or null for any other setting. A {@code long} is milliseconds. A
   * timeout that is an {@code int} is seconds, as in JDBC.
   */
  public @Nullable ChronoUnit unit() {
    if (type == long.class) {
      return ChronoUnit.MILLIS;
    }
    boolean whole = type == int.class || type == Integer.class;
    return whole && name.endsWith("Timeout") ? ChronoUnit.SECONDS : null;
  }

  /** Returns the value that the text stands for, or the default if there is no text. */
  @Nullable Object parse(@Nullable String text) {
    String chosen = text == null || text.isEmpty() ? setting.fallback() : text;
    if (chosen.isEmpty() && type != Map.class) {
      return null;
    }
    Object value = Values.parse(type, chosen);
    if (value instanceof Number number && number.longValue() < setting.min()) {
      throw new IllegalArgumentException("must be at least " + setting.min());
    }
    return value;
  }
}
