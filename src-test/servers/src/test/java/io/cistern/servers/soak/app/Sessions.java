package io.cistern.servers.soak.app;

import static io.cistern.servers.soak.app.Requests.dice;
import static io.cistern.servers.soak.app.Requests.expect;

import io.cistern.servers.app.Sql;
import io.cistern.servers.soak.app.Meters.Event;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Leaves state in database sessions, and looks for it. */
public final class Sessions {
  /** The tables, and the stored code that {@link #leaveState} reaches. */
  public static final String SCHEMA =
      """
      -- No key, so that a write that ran twice stays to be seen.
      create table notes (name varchar(80));
      create table tickets (id serial primary key, name varchar(80));
      create table visits (n int);
      create function enter() returns text language sql
        as $$ select set_config('app.mark', 'marked', false) $$;
      create function enter_indirectly() returns text language plpgsql
        as $$ begin return public.enter(); end $$;
      create procedure sign_in() language sql as $$ select public.enter() $$;
      create view entrance as select enter();
      create function on_visit() returns trigger language plpgsql
        as $$ begin perform public.enter(); return null; end $$;
      create trigger visited before insert on visits for each row execute function on_visit();
      create function make_scratch() returns void language plpgsql
        as $$ begin create temporary table scratch (n int); end $$;
      create function take_lock() returns void language sql
        as $$ select pg_advisory_lock_shared(7) $$;
      grant all on all tables in schema public to public;
      grant all on all sequences in schema public to public;
      grant create on schema public to public
      """;

  static final String INSERT = "insert into public.notes values (?)";
  static final String DEFAULT_MODES = "public read committed";
  static final String MARKED = "marked ";

  private static final String DESCRIBE =
      """
      select concat_ws(' ', current_database(), nullif(current_setting('app.mark', true), ''),
        to_regclass('pg_temp.scratch'),
        (select 'locked' from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
        current_schema(), current_setting('transaction_isolation'))
      """;

  private record Call(String sql, String leaves) {}

  private static final List<Call> CALLS =
      List.of(
          new Call("select public.enter()", MARKED),
          new Call("select public.enter_indirectly()", MARKED),
          new Call("call public.sign_in()", MARKED),
          new Call("select * from public.entrance", MARKED),
          new Call("insert into public.visits values (1)", MARKED),
          new Call("select public.make_scratch()", "scratch "),
          new Call("select public.take_lock()", "locked "));

  private Sessions() {}

  static Connection borrowClean(String pool, String database) throws Exception {
    Connection connection = Meters.timed(Sql.pool(pool)::getConnection);
    try {
      expectSession(connection, database, DEFAULT_MODES);
      return connection;
    } catch (Exception | AssertionError e) {
      connection.close();
      throw e;
    }
  }

  static void expectSession(Connection connection, String database, String stateAndModes)
      throws SQLException {
    expect(database + " " + stateAndModes, Sql.run(connection, DESCRIBE));
  }

  /** Runs SQL that looks harmless, and returns the state that its stored code has left. */
  static String leaveState(Connection connection) throws SQLException {
    Call call = CALLS.get(dice(CALLS.size()));
    Sql.run(connection, call.sql());
    Meters.count(Event.STATE_LEFT_BY_STORED_CODE);
    return call.leaves();
  }

  static String processOf(Connection connection) throws SQLException {
    return Sql.run(connection, "select pg_backend_pid()");
  }

  static void insert(Connection connection, String id) throws SQLException {
    Sql.run(connection, "insert into public.notes values ('" + id + "')");
  }
}
