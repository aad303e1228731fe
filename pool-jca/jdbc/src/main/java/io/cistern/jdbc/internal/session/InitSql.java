package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.Sql;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SqlClassifier;
import io.cistern.jdbc.internal.sql.SqlScript;
import io.cistern.jdbc.internal.sql.StoredCode;
import io.cistern.jdbc.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The statements of {@code connectionInitSqls}, as one database reads them. Immutable. */
final class InitSql {
  private final Syntax syntax;
  private final List<String> statements;

  InitSql(String script, Syntax syntax) {
    this.syntax = syntax;
    statements = SqlScript.split(script, syntax);
  }

  boolean isEmpty() {
    return statements.isEmpty();
  }

  void run(Connection connection) throws SQLException {
    for (String sql : statements) {
      Sql.execute(connection, sql);
    }
  }

  boolean createsTemporaryTables() {
    return statements.stream().anyMatch(this::createsTemporaryTable);
  }

  /** Builds the stored code, in which a write to a temporary table of the set-up leaves state. */
  StoredCode addTo(StoredCode.Builder code) {
    StoredCode without = code.build();
    boolean added = false;
    for (String sql : statements) {
      if (createsTemporaryTable(sql)) {
        code.temporaryTablesOf(sql);
        added = true;
      } else if ((without.effectsOf(SqlClassifier.parse(sql, syntax, true), name -> true)
              & Effect.TEMPORARY)
          != 0) {
        // A routine creates the table, so its name is not known.
        code.onWrite(StoredCode.ANY_NAME, null);
        added = true;
      }
    }
    return added ? code.build() : without;
  }

  private boolean createsTemporaryTable(String sql) {
    return (SqlClassifier.classify(sql, syntax) & Effect.TEMPORARY) != 0;
  }
}
