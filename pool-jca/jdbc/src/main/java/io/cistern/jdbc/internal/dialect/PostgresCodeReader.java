package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Reads PostgreSQL's stored code. Views, policies and defaults are read from their parse trees,
 * since asking for their text would wait for the locks of their tables. Objects with an OID below
 * 16384 are built in.
 */
final class PostgresCodeReader implements StoredCodeReader {
  private static final String RESULT_LIMIT = "maxResultBuffer";

  /** A row of a catalog gets a new xmin whenever it changes. */
  private static final String FINGERPRINT =
"""
SELECT count(*) || ':' || coalesce(sum(version), 0) FROM (
  SELECT xmin::text::int8 FROM pg_catalog.pg_proc WHERE oid >= 16384
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_rewrite WHERE oid >= 16384
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_policy
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_attrdef
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_constraint WHERE oid >= 16384
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_inherits
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_operator WHERE oid >= 16384
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_cast WHERE oid >= 16384
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_type WHERE oid >= 16384 AND typtype = 'd'
  UNION ALL SELECT xmin::text::int8 FROM pg_catalog.pg_class WHERE oid >= 16384 AND relpersistence <> 't'
) versions (version)""";

  /**
   * A compiled function cannot be read. It counts as harmless if it is immutable, if it is stable
   * and returns no set (those run queries, as crosstab does), or if it belongs to a common
   * extension whose functions only compute.
   */
  private static final String ROUTINES =
"""
SELECT 'routine', proname::text, CASE
    WHEN lanname IN ('sql', 'plpgsql') THEN prosrc
    WHEN lanname IN ('c', 'internal') AND (provolatile = 'i' OR (provolatile = 's' AND NOT proretset) OR p.oid IN (
      SELECT objid FROM pg_catalog.pg_depend JOIN pg_catalog.pg_extension e ON e.oid = refobjid
      WHERE deptype = 'e' AND extname IN ('uuid-ossp', 'pgcrypto', 'pg_stat_statements', 'postgis', 'vector',
        'hstore', 'citext', 'ltree', 'moddatetime', 'insert_username', 'unaccent', 'pg_uuidv7'))) THEN ''
  END
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang WHERE p.oid >= 16384""";

  /**
   * Gives each object a body that only calls the functions and names the tables of its parse tree.
   * Other links, as from a table to a trigger's function, are written as if they were such trees.
   * TRUNCATE can cascade to any table, so its triggers go by that word.
   */
  private static final String TREES =
"""
WITH of_tables (kind, relation, tree) AS (
  SELECT CASE ev_type WHEN '1' THEN 'use' ELSE 'write' END, ev_class, concat(ev_qual, ev_action)
    FROM pg_catalog.pg_rewrite WHERE oid >= 16384
  UNION ALL SELECT 'use', polrelid, concat(polqual, polwithcheck) FROM pg_catalog.pg_policy
  UNION ALL SELECT 'write', tgrelid, concat(':funcid ', tgfoid, ' ', tgqual) FROM pg_catalog.pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT 'write', adrelid, adbin::text FROM pg_catalog.pg_attrdef
  UNION ALL SELECT 'write', conrelid, conbin::text FROM pg_catalog.pg_constraint WHERE conbin IS NOT NULL
  UNION ALL SELECT 'write', confrelid, ':relid ' || conrelid FROM pg_catalog.pg_constraint
    WHERE confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')
  UNION ALL SELECT CASE relkind WHEN 'c' THEN 'use' ELSE 'write' END, attrelid, ':typid ' || atttypid
          FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class c ON c.oid = attrelid WHERE atttypid >= 16384
        UNION ALL SELECT 'write', inhparent, ':relid ' || inhrelid FROM pg_catalog.pg_inherits
  UNION ALL SELECT 'write', indrelid, concat(indexprs, indpred) FROM pg_catalog.pg_index WHERE indexprs IS NOT NULL OR indpred IS NOT NULL
), trees (kind, name, tree) AS (
  SELECT kind, relname::text, tree FROM of_tables JOIN pg_catalog.pg_class c ON c.oid = relation WHERE relpersistence <> 't'
  UNION ALL SELECT 'use', proname::text, concat(proargdefaults%s) FROM pg_catalog.pg_proc WHERE oid >= 16384
  UNION ALL SELECT 'use', proname::text, concat(':funcid ', aggtransfn::oid, ' :funcid ', aggfinalfn::oid)
    FROM pg_catalog.pg_aggregate JOIN pg_catalog.pg_proc p ON p.oid = aggfnoid WHERE p.oid >= 16384
  UNION ALL SELECT 'use', '', ':funcid ' || oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= 16384
  UNION ALL SELECT 'write', 'truncate', ':funcid ' || tgfoid FROM pg_catalog.pg_trigger WHERE tgtype & 32 <> 0
  UNION ALL SELECT 'use', '', ':funcid ' || castfunc FROM pg_catalog.pg_cast WHERE oid >= 16384
  UNION ALL SELECT 'use', typname::text, conbin::text FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_type t ON t.oid = contypid
          WHERE t.oid >= 16384
        UNION ALL SELECT 'use', proname::text, ':typid ' || prorettype || replace(' ' || proargtypes::text, ' ', ' :typid ')
          FROM pg_catalog.pg_proc WHERE oid >= 16384
  UNION ALL SELECT 'use', typname::text, concat(':typid ', greatest(typbasetype, typelem), ' ', typdefaultbin)
          FROM pg_catalog.pg_type WHERE oid >= 16384 AND (typtype = 'd' OR typelem IN (SELECT oid FROM pg_catalog.pg_type WHERE typtype = 'd'))
)
SELECT kind, name, concat(CASE WHEN tree ~ ':commandType [2345]' THEN 'merge ' ELSE 'select ' END, (
    SELECT string_agg(DISTINCT coalesce(
      (SELECT '"' || replace(relname, '"', '') || '"' FROM pg_catalog.pg_class WHERE link[1] = 'relid' AND oid = link[2]::oid),
      (SELECT '"' || replace(proname, '"', '') || '"()' FROM pg_catalog.pg_proc WHERE link[1] ~ 'f' AND oid = link[2]::oid),
            (SELECT '"' || replace(typname, '"', '') || '"' FROM pg_catalog.pg_type WHERE link[1] ~ 'typ' AND oid = link[2]::oid AND oid >= 16384)), ', ')
    FROM regexp_matches(tree, ':(relid|funcid|opfuncid|aggfnoid|winfnoid|typid|resulttype) ([0-9]+)', 'g') link))
FROM trees WHERE tree ~ ':(relid|funcid|opfuncid|aggfnoid|winfnoid|typid|resulttype) '""";

  /** Every user can read the catalog, and the URL's options do not change it. */
  @Override
  public String databaseOf(DatabaseMetaData metaData) throws SQLException {
    return String.valueOf(metaData.getURL()).split("\\?", 2)[0]
        + " "
        + metaData.getConnection().getCatalog();
  }

  @Override
  public String fingerprint(Statement statement) throws SQLException {
    return Sql.value(statement, FINGERPRINT);
  }

  @Override
  public void read(Statement statement, StoredCode.Builder code) throws SQLException {
    boolean hasParsedBodies =
        statement.getConnection().getMetaData().getDatabaseMajorVersion() >= 14;
    code.onWrite("pg_settings", "select set_config()");
    // The driver's maxResultBuffer is meant for the application's results, and the driver closes a
    // connection that exceeds it.
    DriverObject stream = streamOf(statement.getConnection());
    Object limit = stream == null ? null : stream.field(RESULT_LIMIT);
    if (stream != null && limit != null) {
      stream.setField(RESULT_LIMIT, -1L);
    }
    try {
      addRows(statement, ROUTINES, code);
      addRows(statement, TREES.formatted(hasParsedBodies ? ", prosqlbody" : ""), code);
    } finally {
      if (stream != null && limit != null) {
        stream.setField(RESULT_LIMIT, limit);
      }
    }
  }

  private static @Nullable DriverObject streamOf(Connection connection) throws SQLException {
    DriverObject driver = DriverObject.unwrap(connection, "org.postgresql.core.BaseConnection");
    Object stream = driver == null ? null : driver.part("getQueryExecutor").field("pgStream");
    return stream == null ? null : DriverObject.of(stream);
  }

  private static void addRows(Statement statement, String query, StoredCode.Builder code)
      throws SQLException {
    try (ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        StoredCodeReader.add(rows.getString(1), rows.getString(2), rows.getString(3), code);
      }
    }
  }

  @Override
  public boolean lacksCatalog(SQLException failure) {
    String state = SqlErrors.stateOf(failure);
    return state.equals("0A000") || (state.startsWith("42") && !state.equals("42501"));
  }
}
