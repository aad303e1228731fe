package io.cistern.servers.harness;

/** Prepares the server before its first start. Listed in META-INF/services. */
public interface ServerSetup {
  /** The place for {@link AppServer#addUser} and {@link AppServer#addJvmOption}. */
  void beforeStart(AppServer server) throws Exception;
}
