/** What applications use with every kind of pool, and the engine that the pools share. */
@SuppressWarnings("module") // The modules that the exports name are built after this module.
module io.cistern.core {
  requires transitive io.cistern.mbeans;
  requires static com.google.errorprone.annotations;
  requires static java.naming;
  requires static jdk.jfr;
  requires static org.jspecify;

  exports io.cistern;
  exports io.cistern.internal.connect to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.engine to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.jndi to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.management to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.runtime to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.settings to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.stats to
      io.cistern.jdbc,
      io.cistern.redis;
  exports io.cistern.internal.text to
      io.cistern.jdbc,
      io.cistern.redis;
}
