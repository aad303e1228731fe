package io.cistern.jdbc.internal;

import java.util.List;

/** Keeps a server from taking Cistern's pool for a driver's data source. */
public final class ServerPools {
  /** Where WildFly, GlassFish, Payara and Liberty make the data source that a definition names. */
  private static final List<String> PACKAGES =
      List.of(
          "org.jboss.as.connector.",
          "org.jboss.jca.adapters.",
          "com.sun.gjc.",
          "com.ibm.ws.jdbc.",
          "com.ibm.ws.rsadapter.");

  private ServerPools() {}

  /**
   * Checks who is making a data source. No contract tells a data source that a server wraps it, so
   * this method looks at the caller.
   *
   * @throws IllegalStateException if the caller is a server's own JDBC support
   */
  public static void requireOtherCaller() {
    String caller =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .map(StackWalker.StackFrame::getClassName)
                        .filter(name -> !name.matches("(io\\.cistern\\.jdbc|java|jdk)\\..*"))
                        .findFirst()
                        .orElse(""));
    if (PACKAGES.stream().anyMatch(caller::startsWith)) {
      throw new IllegalStateException(
          "CisternDataSource cannot be the class of a @DataSourceDefinition or of a server's own"
              + " data source: the server would wrap it in a second pool, and never close it."
              + " Deploy cistern.rar, and write @ConnectionFactoryDefinition(name = ...,"
              + " resourceAdapter = \"cistern\", interfaceName = \"javax.sql.DataSource\","
              + " transactionSupport = XATransaction, properties = {\"url=...\"})");
    }
  }
}
