package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds a database's dialect. */
public final class Dialects {
  public static final Dialect UNKNOWN = new Dialect();

  private static final List<Dialect> KNOWN =
      List.of(
          new PostgresDialect(),
          new MySqlDialect(),
          new H2Dialect(),
          new HsqldbDialect(),
          new SqliteDialect(),
          new DuckDbDialect(),
          new SqlServerDialect(),
          new OracleDialect(),
          new Db2Dialect());

  private Dialects() {}

  /**
   * Finds the dialect before the first connect: by the URL's subprotocol, or without a URL by the
   * package of the data source class.
   */
  public static Dialect of(@Nullable String url, @Nullable String dataSourceClassName) {
    String text =
        Objects.toString(url != null ? url : dataSourceClassName, "").toLowerCase(Locale.ROOT);
    for (Dialect dialect : KNOWN) {
      for (String name : dialect.names()) {
        if (url != null
            ? text.startsWith("jdbc:" + name + ":")
            : ("." + text).contains("." + name + ".")) {
          return dialect;
        }
      }
    }
    return UNKNOWN;
  }

  /**
   * Finds the dialect by the product's name, for a driver that wraps another or has its own URLs.
   */
  public static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData metaData = connection.getMetaData();
    String product =
        metaData == null
            ? ""
            : Objects.toString(metaData.getDatabaseProductName(), "").toLowerCase(Locale.ROOT);
    return KNOWN.stream()
        .filter(dialect -> dialect.names().stream().anyMatch(product::startsWith))
        .findFirst()
        .orElse(UNKNOWN);
  }
}
