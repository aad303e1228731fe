package io.cistern.jdbc.internal.dialect;

import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The options that a borrower can set on a driver's own connection, as they were at first. */
final class DriverProperties {
  private final @Nullable DriverObject driver;
  private final List<String> names;
  private final Map<String, @Nullable Object> original = new LinkedHashMap<>();

  /**
   * Reads nothing yet.
   *
   * @param names are those of the getters and setters without "get" and "set", and are separated by
   *     white space. A version of the driver may lack some
   */
  DriverProperties(@Nullable DriverObject driver, String names) {
    this.driver = driver;
    this.names = List.of(names.split("\\s+", -1));
  }

  void remember() throws SQLException {
    if (driver != null && original.isEmpty()) {
      for (String name : names) {
        if (driver.has("get" + name)) {
          original.put(name, driver.call("get" + name));
        }
      }
    }
  }

  void restore() throws SQLException {
    for (Map.Entry<String, @Nullable Object> option : original.entrySet()) {
      DriverObject changed = Objects.requireNonNull(driver);
      if (!Objects.equals(changed.call("get" + option.getKey()), option.getValue())) {
        changed.setProperty(option.getKey(), option.getValue());
      }
    }
  }
}
