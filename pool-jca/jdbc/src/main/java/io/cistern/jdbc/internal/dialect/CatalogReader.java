package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import java.util.StringJoiner;

/** Reads stored code with one query that a dialect gives, and its fingerprint with another. */
final class CatalogReader implements StoredCodeReader {
  private final String codeQuery;
  private final String fingerprintQuery;
  private final Set<Integer> missingCatalogCodes;

  /**
   * Makes a reader.
   *
   * @param codeQuery gives a kind, a name and a body. The kind "temporary" is a table of each
   *     session's own rows, and has the table's full name in place of a body
   * @param fingerprintQuery gives one row, which changes when the code does
   */
  CatalogReader(String codeQuery, String fingerprintQuery, Set<Integer> missingCatalogCodes) {
    this.codeQuery = codeQuery;
    this.fingerprintQuery = fingerprintQuery;
    this.missingCatalogCodes = missingCatalogCodes;
  }

  /** What a user can see depends on the user's privileges. */
  @Override
  public String databaseOf(DatabaseMetaData metaData) throws SQLException {
    return metaData.getURL() + " " + metaData.getUserName();
  }

  /** These catalogs have no cheap mark of their changes, so each look is a search of them. */
  @Override
  public Duration checkInterval() {
    return Duration.ofMinutes(1);
  }

  @Override
  public String fingerprint(Statement statement) throws SQLException {
    StringJoiner values = new StringJoiner(":");
    try (ResultSet row = statement.executeQuery(fingerprintQuery)) {
      int columns = row.next() ? row.getMetaData().getColumnCount() : 0;
      for (int column = 1; column <= columns; column++) {
        values.add(row.getString(column));
      }
    }
    return values.toString();
  }

  @Override
  public void read(Statement statement, StoredCode.Builder code) throws SQLException {
    statement.setFetchSize(1000);
    try (ResultSet rows = statement.executeQuery(codeQuery)) {
      while (rows.next()) {
        String kind = rows.getString(1).strip();
        String name = rows.getString(2);
        String body = rows.getString(3);
        if (kind.equals("temporary")) {
          code.temporaryTable(name, requireNonNull(body));
        } else if (name != null) { // A catalog hides the name of what the user may not use.
          StoredCodeReader.add(kind, name, body, code);
        }
      }
    }
  }

  @Override
  public boolean lacksCatalog(SQLException failure) {
    return SqlErrors.hasCode(failure, missingCatalogCodes);
  }
}
