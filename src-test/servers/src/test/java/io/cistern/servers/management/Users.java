package io.cistern.servers.management;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.ServerSetup;

/** The server's users: one for each role, and one with neither. */
public final class Users implements ServerSetup {
  static final String ADMIN = "operator";
  static final String MONITOR = "watcher";
  static final String OUTSIDER = "visitor";
  static final String PASSWORD = "test-Secret-7";

  @Override
  public void beforeStart(AppServer server) {
    server.addUser(ADMIN, PASSWORD, "cistern-admin");
    server.addUser(MONITOR, PASSWORD, "cistern-monitor");
    server.addUser(OUTSIDER, PASSWORD, "staff");
  }
}
