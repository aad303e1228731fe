/** An application that requires only Cistern, and JFR to read Cistern's events. */
module modular {
  requires io.cistern.jdbc;
  requires io.cistern.redis;
  requires jdk.jfr;

  exports modular to
      io.cistern.core;
}
