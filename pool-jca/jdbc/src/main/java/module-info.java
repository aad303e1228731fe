/**
 * The JDBC pool.
 *
 * @uses java.sql.Driver to find the driver that takes a pool's URL
 */
module io.cistern.jdbc {
  requires transitive io.cistern.core;
  requires transitive java.sql;
  requires static transitive java.naming;
  requires static io.cistern.codegen;
  requires static org.jspecify;

  exports io.cistern.jdbc;

  // The core calls the default methods of the settings interface.
  opens io.cistern.jdbc.internal.config to
      io.cistern.core;

  // Libraries call a connection's or a statement's methods by reflection on its class.
  opens io.cistern.jdbc.internal.handle;
  opens io.cistern.jdbc.internal.logical;

  uses java.sql.Driver;
}
