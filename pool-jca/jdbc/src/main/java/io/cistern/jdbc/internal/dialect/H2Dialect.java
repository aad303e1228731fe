package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;

/** H2. It has no reset, so a connection whose session may have changed is replaced. */
final class H2Dialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(Token.SEEDED_RANDOM, "rand random", Token.STATEFUL_CALL, "link_schema"),
          Rule.LITERAL_BACKSLASH,
          Rule.BACKTICK_NAMES,
          Rule.DOLLAR_QUOTES,
          Rule.SLASH_COMMENTS,
          Rule.NESTED_COMMENTS,
          Rule.USER_VARIABLES);

  private static final Set<Integer> FATAL_CODES = Set.of(90067, 90098, 90121);
  private static final Set<Integer> NO_SUCH_DATABASE = Set.of(90013, 90146, 90149);

  H2Dialect() {
    super("h2");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return "org.h2.Driver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "org.h2.jdbcx.JdbcDataSource";
  }

  @Override
  public void addDefaults(DriverOptions options) {
    if (options.urlMatches("jdbc:h2:mem:(;.*)?")) {
      // Without a name, each connection would have a database of its own.
      options.setUrl(
          requireNonNull(options.url()).replaceFirst("(?i)mem:", "mem:" + options.databaseName()));
      options.keepDatabaseOpen();
    } else if (options.urlMatches("jdbc:h2:(.*/)?mem:[^;].*")
        && !options.mentions("DB_CLOSE_DELAY")) {
      // Otherwise the database and its data would vanish whenever the pool has no connection.
      options.appendToUrl((options.urlMatches(".*;") ? "" : ";") + "DB_CLOSE_DELAY=-1");
    }
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) {
    return new SessionCommands(fresh) {
      @Override
      public Object sessionId() throws SQLException {
        return Sql.value(connection, "SELECT SESSION_ID()");
      }

      @Override
      public boolean confirmsUncommittedWrites() throws SQLException {
        return Sql.value(
                connection,
                "SELECT contains_uncommitted FROM information_schema.sessions WHERE session_id = SESSION_ID()")
            .equalsIgnoreCase("true");
      }
    };
  }

  @Override
  public boolean keepsQueryTimeout() {
    return true;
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
  public boolean isRefusal(SQLException failure) {
    return super.isRefusal(failure) || NO_SUCH_DATABASE.contains(failure.getErrorCode());
  }
}
