package io.cistern.jdbc.internal.dialect;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The URL and the properties of one connect, which a dialect may add to. */
public final class DriverOptions {
  private final String driver;
  private final Map<String, String> properties;
  private final long loginMillis;
  private final String databaseName;
  private @Nullable String url;
  private boolean hasLoginTimeout;
  private boolean endsWithLastConnection;

  /**
   * Starts from what the user has set.
   *
   * @param driver the class of the driver or the data source
   * @param properties is changed in place
   * @param loginMillis how long a login may take
   * @param databaseName a name that no other pool or tenant has, for an in-memory database that has
   *     none
   */
  public DriverOptions(
      Class<?> driver,
      @Nullable String url,
      Map<String, String> properties,
      long loginMillis,
      String databaseName) {
    this.driver = driver.getName();
    this.url = url;
    this.properties = properties;
    this.loginMillis = loginMillis;
    this.databaseName = databaseName;
  }

  public @Nullable String url() {
    return url;
  }

  public Map<String, String> properties() {
    return properties;
  }

  /** Whether the connection gets a network timeout only to bound its login. */
  public boolean hasLoginTimeout() {
    return hasLoginTimeout;
  }

  /** Whether the database is in memory, and would vanish when its last connection closed. */
  public boolean endsWithLastConnection() {
    return endsWithLastConnection;
  }

  boolean isDriverIn(String packageName) {
    return driver.startsWith(packageName + ".");
  }

  boolean urlMatches(String regex) {
    return url != null && url.matches("(?is)" + regex);
  }

  boolean mentions(String option) {
    return properties.keySet().stream().anyMatch(option::equalsIgnoreCase)
        || urlMatches(".*[?&;(,]" + option + "\\b.*");
  }

  void setUrl(String url) {
    this.url = url;
  }

  void appendToUrl(String text) {
    url += text;
  }

  /** A login that is never answered must end some time, or its worker is lost. */
  void limitLogin(String property, TimeUnit unit) {
    if (!mentions(property)) {
      properties.put(
          property, Long.toString(unit.convert(loginMillis + 1000, TimeUnit.MILLISECONDS)));
      hasLoginTimeout = true;
    }
  }

  String databaseName() {
    return databaseName;
  }

  void keepDatabaseOpen() {
    endsWithLastConnection = true;
  }
}
