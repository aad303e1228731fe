package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** MariaDB and MySQL, through either one's driver. */
final class MySqlDialect extends Dialect {
  static final Syntax SYNTAX =
      new Syntax(
          Map.of(
              Token.LOCKING_CALL,
              "get_lock",
              Token.TRANSACTION_LOCK,
              "share",
              Token.ROW_COUNTING,
              "sql_calc_found_rows",
              Token.STATEFUL_CALL,
              "service_get_read_locks service_get_write_locks",
              Token.NEXT_VALUE,
              "nextval",
              Token.LAST_VALUE,
              "lastval currval",
              Token.LAST_ID,
              "last_insert_id",
              Token.LAST_ID_SETTING,
              "identity",
              Token.LAST_STATEMENT,
              "found_rows row_count warnings errors warning_count error_count"),
          Rule.BACKSLASH_ESCAPES,
          Rule.DOUBLE_QUOTED_STRINGS,
          Rule.BACKTICK_NAMES,
          Rule.MYSQL_COMMENTS,
          Rule.USER_VARIABLES,
          Rule.BEGIN_COMMITS,
          Rule.TRANSACTIONAL_TEMPORARY_TABLES,
          Rule.LOAD_DATA,
          Rule.ROLE_OUTLASTS_RESET,
          Rule.SEQUENCE_VALUES_NEED_RESET,
          Rule.EXECUTES_PREPARED);

  /** Shutdown in progress, connection killed, and MySQL's idle disconnect. */
  private static final Set<Integer> FATAL_CODES = Set.of(1053, 1927, 4031);

  /** Too many connections for the server, and two ways of saying so for one user. */
  private static final Set<Integer> FULL_CODES = Set.of(1040, 1203, 1226);

  MySqlDialect() {
    super("mariadb", "mysql");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return url.startsWith("jdbc:mariadb:") ? "org.mariadb.jdbc.Driver" : "com.mysql.cj.jdbc.Driver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "org.mariadb.jdbc.MariaDbDataSource or com.mysql.cj.jdbc.MysqlXADataSource";
  }

  @Override
  public void addDefaults(DriverOptions options) {
    if (options.isDriverIn("com.mysql") && !namesSeveralHosts(options)) {
      options.limitLogin("socketTimeout", TimeUnit.MILLISECONDS);
    } else if (options.isDriverIn("org.mariadb")
        && options.url() != null
        && !options.mentions("useResetConnection")) {
      options.appendToUrl((options.urlMatches(".*\\?.*") ? "&" : "?") + "useResetConnection=true");
    }
  }

  /**
   * With such a URL the driver opens further sockets when it likes, each with the URL's options.
   */
  static boolean namesSeveralHosts(DriverOptions options) {
    return options.urlMatches(
        "jdbc:(.*:)?mysql(\\+srv.*|:(replication|loadbalance):.*|://[^/?]*,.*)");
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new MySqlCommands(fresh, options);
  }

  @Override
  public DriverSocket socketOf(Connection fresh, DriverOptions options) throws SQLException {
    return DriverSocket.ofMariaDb(fresh);
  }

  @Override
  public Replication newReplication() {
    return new MySqlReplication();
  }

  @Override
  public MemberRegistry.Factory memberRegistry() {
    return MySqlRegistry.FACTORY;
  }

  @Override
  public StoredCodeReader storedCodeReader() {
    return new MySqlCodeReader();
  }

  @Override
  public boolean repeatsUpdateCount() {
    return true;
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }

  @Override
  public boolean isServerFull(SQLException failure) {
    return FULL_CODES.contains(failure.getErrorCode());
  }

  /**
   * The code stands for any option that prevents a statement, so the message has to name the
   * read-only option.
   */
  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return failure.getErrorCode() == 1836
        || (failure.getErrorCode() == 1290
            && String.valueOf(failure.getMessage()).matches("(?s).*read[-_]only.*"));
  }

  @Override
  public boolean isUnknownRoutine(SQLException failure) {
    return failure.getErrorCode() == 1305 || failure.getErrorCode() == 1370;
  }

  /**
   * The server failed in the middle of the commit, or MariaDB's driver has reconnected under it.
   */
  @Override
  public boolean leavesOutcomeUnknown(SQLException failure) {
    return super.leavesOutcomeUnknown(failure)
        || failure.getErrorCode() == 1180
        || "25S03".equals(failure.getSQLState());
  }

  @Override
  public boolean meansBranchOnlyRead(SQLException failure) {
    return failure.getErrorCode() == 1402;
  }
}
