package io.cistern.suite;

import com.ibm.db2.jcc.DB2Connection;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import oracle.jdbc.OracleConnection;

/**
 * The ways in which a borrower can leave state on one kind of database. A line of the table has the
 * change, a query that shows it, and maybe what creates and drops the object that they need. An
 * {@code %s} stands for a name of the test's own.
 */
record VendorProbes(boolean hasReset, String table) {
  record Probe(String change, String query, List<String> setUp, List<String> tearDown) {}

  private static final VendorProbes MYSQL =
      new VendorProbes(
          true,
"""
set @tenant = 42 | select @tenant
create temporary table %s (a int) | select count(*) from %s
call %s() | select @tenant | create procedure %s() set @tenant = 42 | drop procedure %s
""");

  private static final Map<String, VendorProbes> KNOWN =
      Map.of(
          "mariadb", MYSQL,
          "mysql", MYSQL,
          "postgresql",
              new VendorProbes(
                  true,
"""
set lock_timeout = 1234 | show lock_timeout
create temporary table %s (a int) | select count(*) from %s
select %s() | show lock_timeout | create function %s() returns text language sql as $$ select set_config('lock_timeout', '7', false) $$ | drop function %s
"""),
          "h2", new VendorProbes(false, "set @tenant = 42 | select @tenant"),
          "sqlserver",
              new VendorProbes(
                  true,
"""
select 1 set lock_timeout 1234 | select @@lock_timeout
set dateformat ymd | select date_format from sys.dm_exec_sessions where session_id = @@spid
set transaction isolation level serializable | select transaction_isolation_level from sys.dm_exec_sessions where session_id = @@spid
create table #%s (a int) | select count(*) from #%s
exec sp_getapplock '%s', 'Exclusive', 'Session' | select applock_mode('public', '%s', 'Session')
exec %s | select cast(session_context(N'tenant') as int) | create procedure %s as exec sp_set_session_context N'tenant', 42 | drop procedure %s
begin tran | select @@trancount
insert into %s values (1) | select @@identity | create table %s (id int identity, a int) | drop table %s
"""),
          "oracle",
              new VendorProbes(
                  true,
"""
alter session set nls_date_format = 'YYYY' | select to_char(date '2001-02-03') from dual
alter session set nls_territory = 'ICELAND' | select to_char(date '2001-02-03') || to_char(1.5, '9D9') from dual
alter session set time_zone = '+09:45' | select sessiontimezone from dual
alter session set current_schema = system | select sys_context('USERENV', 'CURRENT_SCHEMA') from dual
begin dbms_session.set_identifier('42'); end; | select sys_context('USERENV', 'CLIENT_IDENTIFIER') from dual
begin dbms_session.set_context('CLIENTCONTEXT', 'a', '42'); end; | select sys_context('CLIENTCONTEXT', 'a') from dual
insert into %s values (1) | select count(*) from %s | create global temporary table %s (a int) on commit preserve rows | drop table %s
begin %s.tenant := 42; end; | select %sf from dual | create package %s is tenant int; end; && create function %sf return int is begin return %s.tenant; end; | drop function %sf && drop package %s
"""),
          "db2",
              new VendorProbes(
                  true,
"""
set current schema other | values current schema
set current lock timeout 12 | values current lock timeout
set %s = 42 | values %s | create variable %s int | drop variable %s
call %sp() | values %s | create variable %s int && create procedure %sp() begin set %s = 42; end | drop procedure %sp && drop variable %s
"""));

  /** No SQL leaves state on every database, so for any other the user gives a line. */
  static VendorProbes of(String subprotocol) {
    return KNOWN.getOrDefault(
        subprotocol, new VendorProbes(false, System.getProperty("cistern.probe", "")));
  }

  List<Probe> probes(String prefix) {
    return table
        .replace("%s", prefix + "_own")
        .lines()
        .map(line -> Arrays.copyOf(line.split(" \\| ", -1), 4))
        .map(parts -> new Probe(parts[0], parts[1], statements(parts[2]), statements(parts[3])))
        .toList();
  }

  private static List<String> statements(String cell) {
    return cell == null ? List.of() : List.of(cell.split(" && ", -1));
  }

  /** The type to which applications unwrap such a connection. */
  static Class<? extends Connection> driverType(Connection direct) {
    return direct instanceof OracleConnection
        ? OracleConnection.class
        : direct instanceof DB2Connection ? DB2Connection.class : direct.getClass();
  }
}
