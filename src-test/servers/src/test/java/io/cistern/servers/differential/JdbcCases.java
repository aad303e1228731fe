package io.cistern.servers.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.servers.app.Sql;
import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The rest of JDBC, in a transaction, and what one borrower leaves for the next. */
public class JdbcCases extends Cases {
  @Case(returns = "true", stores = "a")
  public Object readGeneratedKeys() throws Exception {
    transaction.begin();
    PreparedStatement statement = borrow().prepareStatement(INSERT, new String[] {"id"});
    insert(statement, "a");
    String key = names(statement.getGeneratedKeys()).get(0);
    boolean same = key.equals(Sql.run(source, "select id from items"));
    transaction.commit();
    return same;
  }

  @Case(returns = "true")
  public Object readTheLastIdOnAnotherHandle() throws Exception {
    transaction.begin();
    insert("a");
    String last = Sql.run(source, isPostgres() ? "select lastval()" : "select last_insert_id()");
    return last.equals(Sql.run(source, "select id from items"));
  }

  @Case(returns = "42")
  public Object callAFunction() throws Exception {
    transaction.begin();
    CallableStatement call = borrow().prepareCall("{? = call twice(?)}");
    call.registerOutParameter(1, Types.INTEGER);
    call.setInt(2, 21);
    call.execute();
    return call.getInt(1);
  }

  @Case(returns = "[id, name, version]")
  public Object readMetadata() throws Exception {
    transaction.begin();
    ResultSet columns = borrow().getMetaData().getColumns(name, null, "items", null);
    List<String> names = new ArrayList<>();
    while (columns.next()) {
      names.add(columns.getString("COLUMN_NAME"));
    }
    return names;
  }

  @Case(stores = "a z")
  public void updateThroughAResultSet() throws Exception {
    insert("a", "b");
    transaction.begin();
    ResultSet rows =
        borrow()
            .createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE)
            .executeQuery("select id, name from items order by name");
    rows.last();
    rows.updateString(2, "z");
    rows.updateRow();
    transaction.commit();
  }

  @Case(returns = "[a, b, c]", stores = "a b c")
  public Object fetchRowByRowWhileAnotherHandleWorks() throws Exception {
    insert("a", "b", "c");
    transaction.begin();
    Statement statement = borrow().createStatement();
    statement.setFetchSize(1);
    ResultSet rows = statement.executeQuery(SELECT);
    Sql.run(source, "update items set version = 1");
    return names(rows);
  }

  @Case(returns = "text", ownDiffers = "postgres_xa")
  public Object readABlobAfterItsHandleIsClosed() throws Exception {
    transaction.begin();
    Blob blob;
    try (Connection handle = source.getConnection();
        ResultSet row =
            handle
                .createStatement()
                .executeQuery(
                    isPostgres()
                        ? "select lo_from_bytea(0, 'text')"
                        : "select cast('text' as binary)")) {
      row.next();
      blob = row.getBlob(1);
    }
    return new String(blob.getBytes(1, (int) blob.length()), UTF_8);
  }

  @Case(returns = "[[7, 8], 8]", on = "postgres")
  public Object useAnArrayAfterItsHandleIsClosed() throws Exception {
    transaction.begin();
    Array array;
    try (Connection handle = source.getConnection()) {
      array = handle.createArrayOf("int4", new Integer[] {7, 8});
    }
    PreparedStatement second = borrow().prepareStatement("select (?::int[])[2]");
    second.setArray(1, array);
    return List.of(
        Arrays.toString((Object[]) array.getArray()), names(second.executeQuery()).get(0));
  }

  @Case(returns = "[7, 42]", on = "postgres")
  public Object shareATemporaryTableAndALocalSettingBetweenHandles() throws Exception {
    transaction.begin();
    Sql.run(source, "create temporary table scratch on commit drop as select 7");
    Sql.run(source, "set local app.tenant = 42");
    return List.of(Sql.run(source, "table scratch"), Sql.run(source, "show app.tenant"));
  }

  @Case(returns = "[true, true]", ownDiffers = "payara")
  public Object findTheWayBackToTheHandle() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    Statement statement = handle.createStatement();
    return List.of(
        statement.getConnection().equals(handle),
        statement.executeQuery(SELECT).getStatement().equals(statement));
  }

  @Case(returns = "[refused, []]", on = "postgres$")
  public Object goOnAfterAQueryTimeout() throws Exception {
    Connection handle = borrow();
    Statement statement = handle.createStatement();
    statement.setQueryTimeout(1);
    return List.of(attempt(() -> statement.execute("select pg_sleep(60)")), names(handle));
  }

  @Case(returns = "[]", ownDiffers = "glassfish|payara|liberty")
  public Object closeWithUncommittedWork() throws Exception {
    try (Connection handle = source.getConnection()) {
      handle.setAutoCommit(false);
      insert(handle, "a");
    }
    return names();
  }

  @Case(returns = "false", ownDiffers = ".")
  public Object aLaterBorrowerLooksForASessionVariable() throws Exception {
    Sql.run(source, isPostgres() ? "set app.mark = 'behind'" : "set @mark = 'behind'");
    String query = isPostgres() ? "select current_setting('app.mark', true)" : "select @mark";
    return anyConnectionAnswers(query, "behind");
  }

  /**
   * Pools differ in which idle connection they lend next, so this asks more than any of them has.
   */
  private boolean anyConnectionAnswers(String query, String answer) throws SQLException {
    for (int i = 0; i < 40; i++) {
      if (answer.equals(Sql.run(source, query))) {
        return true;
      }
    }
    return false;
  }
}
