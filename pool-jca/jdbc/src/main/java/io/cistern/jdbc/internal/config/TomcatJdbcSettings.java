package io.cistern.jdbc.internal.config;

import io.cistern.internal.text.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates those settings of Tomcat JDBC that are more than another name for one of Cistern's.
 */
public final class TomcatJdbcSettings implements UnaryOperator<List<Map.Entry<String, String>>> {
  private static final String STOCK_PACKAGE = "org.apache.tomcat.jdbc.pool.interceptor.";

  /** Cistern always does what the first three do, and the others change no result. */
  private static final Set<String> NEEDLESS_INTERCEPTORS =
      Set.of(
          "ConnectionState",
          "StatementFinalizer",
          "ResetAbandonedTimer",
          "StatementDecoratorInterceptor",
          "SlowQueryReport",
          "SlowQueryReportJmx");

  public TomcatJdbcSettings() {}

  /**
   * Returns the settings with what they imply.
   *
   * @throws IllegalArgumentException if a setting asks for behaviour that Cistern does not have
   */
  @Override
  public List<Map.Entry<String, String>> apply(List<Map.Entry<String, String>> given) {
    if (valueOf(given, "commitOnReturn").equalsIgnoreCase("true")
        && !valueOf(given, "rollbackOnReturn").equalsIgnoreCase("true")
        && valueOf(given, "defaultAutoCommit").equalsIgnoreCase("false")) {
      throw new IllegalArgumentException(
          "commitOnReturn is not supported, since close() rolls uncommitted work back."
              + " Have the application call commit(), and remove the setting");
    }
    List<Map.Entry<String, String>> settings = new ArrayList<>();
    for (String interceptor : valueOf(given, "jdbcInterceptors").split(";", -1)) {
      for (Map.Entry<String, String> implied : settingsOf(interceptor.strip())) {
        if (valueOf(given, implied.getKey()).isEmpty()) {
          settings.add(implied);
        }
      }
    }
    settings.addAll(given);
    if (!valueOf(given, "validationInterval").isEmpty()) {
      // Beside an interval, Tomcat JDBC's testOnBorrow does not mean every borrow.
      settings.removeIf(
          setting ->
              setting.getKey().equalsIgnoreCase("testOnBorrow")
                  && setting.getValue().equalsIgnoreCase("true"));
    }
    return settings;
  }

  private static List<Map.Entry<String, String>> settingsOf(String interceptor) {
    String name = interceptor.split("\\(", 2)[0].strip().replace(STOCK_PACKAGE, "");
    if (name.isEmpty() || NEEDLESS_INTERCEPTORS.contains(name)) {
      return List.of();
    }
    return switch (name) {
      case "QueryTimeoutInterceptor" ->
          List.of(Map.entry("defaultQueryTimeout", argument(interceptor, "queryTimeout", "1")));
      case "StatementCache" ->
          List.of(
              Map.entry("poolPreparedStatements", argument(interceptor, "prepared", "true")),
              Map.entry("maxOpenPreparedStatements", argument(interceptor, "max", "50")));
      default ->
          throw new IllegalArgumentException(
              "jdbcInterceptors names "
                  + Texts.quote(name)
                  + ", which Cistern cannot run. Remove it, and put any SQL that it sends into"
                  + " connectionInitSqls");
    };
  }

  private static String argument(String interceptor, String name, String fallback) {
    Matcher found = Pattern.compile("[(,]\\s*" + name + "\\s*=([^,)]*)").matcher(interceptor);
    return found.find() ? found.group(1).strip() : fallback;
  }

  private static String valueOf(List<Map.Entry<String, String>> settings, String name) {
    return settings.stream()
        .filter(setting -> setting.getKey().equalsIgnoreCase(name))
        .map(setting -> setting.getValue().strip())
        .findFirst()
        .orElse("");
  }
}
