package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reads a database's routines, triggers, views and policies from its catalog. */
public interface StoredCodeReader {
  /** Returns a text that is the same for all connections that see the same stored code. */
  String databaseOf(DatabaseMetaData metaData) throws SQLException;

  /** Returns, in one cheap query, a text that changes whenever the stored code does. */
  String fingerprint(Statement statement) throws SQLException;

  /** A change that is made outside the pool is noticed this long after it, at the latest. */
  default Duration checkInterval() {
    return Duration.ofSeconds(2);
  }

  void read(Statement statement, StoredCode.Builder code) throws SQLException;

  /**
   * Whether the failure says that the server only speaks this database's protocol, and has no such
   * catalog.
   */
  boolean lacksCatalog(SQLException failure);

  /** Adds code of the kind "routine", "use" or "write", as a reader's query names them. */
  static void add(String kind, String name, @Nullable String body, StoredCode.Builder code) {
    switch (kind) {
      case "routine" -> code.routine(name, body);
      case "write" -> code.onWrite(name, body);
      default -> code.onUse(name, body);
    }
  }
}
