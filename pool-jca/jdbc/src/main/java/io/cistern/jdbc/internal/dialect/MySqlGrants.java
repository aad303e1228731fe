package io.cistern.jdbc.internal.dialect;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells from a user's grants which stored code the catalog shows to that user. */
final class MySqlGrants {
  private static final Pattern ON_DATABASE =
      Pattern.compile("GRANT (.*) ON (?:\\*|[`\"](.*)[`\"])\\.\\* TO .*");

  /** The privileges by a regular expression for the names of their databases. */
  private final Map<String, String> privileges = new HashMap<>();

  private final boolean onMariaDb;

  /** Reads the rows of SHOW GRANTS. */
  MySqlGrants(List<String> grants, boolean onMariaDb) {
    this.onMariaDb = onMariaDb;
    for (String grant : grants) {
      Matcher parts = ON_DATABASE.matcher(grant);
      if (parts.matches()) {
        privileges.merge(
            parts.group(2) == null ? ".*" : regexOf(parts.group(2)),
            parts.group(1),
            (one, other) -> one + ", " + other);
      }
    }
  }

  /** MariaDB lists a table's triggers, without their bodies, to any user who may write to it. */
  boolean showsTriggers(String database) {
    return has(database, onMariaDb ? "TRIGGER|INSERT|UPDATE|DELETE" : "TRIGGER");
  }

  boolean showsAllCode(String database) {
    return database.matches("(?i)(information|performance)_schema")
        || (showsTriggers(database) && has(database, "EXECUTE"));
  }

  private boolean has(String database, String anyOf) {
    return privileges.entrySet().stream()
        .anyMatch(
            granted ->
                database.matches(granted.getKey())
                    && granted.getValue().matches(".*\\b(ALL PRIVILEGES|" + anyOf + ")\\b.*"));
  }

  /** A grant names its databases as LIKE does. */
  private static String regexOf(String like) {
    return Pattern.compile("\\\\.|.")
        .matcher(like)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    switch (found.group()) {
                      case "%" -> ".*";
                      case "_" -> ".";
                      default -> Pattern.quote(found.group().substring(found.group().length() - 1));
                    }));
  }
}
