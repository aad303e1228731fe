/** The management contract: MXBean interfaces, open types, notifications and object names. */
module io.cistern.mbeans {
  requires transitive java.management;
  requires static org.jspecify;

  exports io.cistern.mbeans;
}
