package io.cistern.jdbc.internal.driver;

import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the pool asks of the drivers that it knows, unless the user has said otherwise. */
final class DriverDefaults {
  private final Map<String, String> properties;
  private @Nullable String url;
  private boolean addedLoginTimeout;

  /** Adds to the properties. */
  DriverDefaults(
      Class<?> driver,
      @Nullable String url,
      Map<String, String> properties,
      long connectTimeoutMillis) {
    this.url = url;
    this.properties = properties;
    String name = driver.getName();
    // A login that is never answered must end some time, or its worker is lost. These two would
    // wait forever.
    long loginMillis = Math.min(connectTimeoutMillis, Integer.MAX_VALUE / 4) * 2;
    if (name.startsWith("org.postgresql.") && isUnsaid("socketTimeout")) {
      properties.put("socketTimeout", Long.toString(loginMillis / 1000 + 1));
      addedLoginTimeout = true;
    } else if (name.startsWith("com.mysql.") && isUnsaid("socketTimeout")) {
      properties.put("socketTimeout", Long.toString(loginMillis + 1000));
      addedLoginTimeout = true;
    } else if (url != null && name.startsWith("org.mariadb.") && isUnsaid("useResetConnection")) {
      this.url = url + (url.contains("?") ? "&" : "?") + "useResetConnection=true";
    } else if (url != null
        && url.matches("(?s)jdbc:h2:(.*/)?mem:[^;].*")
        && isUnsaid("DB_CLOSE_DELAY")) {
      // Otherwise the database and its data would vanish whenever the pool has no connection.
      this.url = url + (url.endsWith(";") ? "" : ";") + "DB_CLOSE_DELAY=-1";
    }
  }

  @Nullable String url() {
    return url;
  }

  boolean addedLoginTimeout() {
    return addedLoginTimeout;
  }

  private boolean isUnsaid(String option) {
    return properties.keySet().stream().noneMatch(option::equalsIgnoreCase)
        && (url == null || !Pattern.compile("(?i)[?&;]" + option + "\\b").matcher(url).find());
  }
}
