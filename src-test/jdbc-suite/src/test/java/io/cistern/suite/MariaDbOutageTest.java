package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class MariaDbOutageTest extends OutageContract {
  MariaDbOutageTest() {
    super(mariaDb());
  }

  @Override
  void createUser(String name, String password) {
    database.execute(
        "create user " + name + " identified by '" + password + "'",
        "grant select, insert on *.* to " + name);
  }

  @Override
  void changePassword(String name, String password) {
    database.execute("alter user " + name + " identified by '" + password + "'");
  }

  @Test
  void aDemotedPrimarysConnectionsAreReplaced() throws Exception {
    createUser("writer", "pw");
    assertDemotionReplacesTheConnections(
        "set global read_only = 1", "set global read_only = 0", "username=writer", "password=pw");
  }

  @Test
  void aServerThatWasAlwaysReadOnlyCostsNoConnection() throws Exception {
    createUser("reader", "pw");
    assertAServerThatWasAlwaysReadOnlyCostsNoConnection(
        "set global read_only = 1", "set global read_only = 0", "username=reader", "password=pw");
  }

  @Test
  void aDriverThatSplitsTheUrlInsideItsPasswordShowsNoPieceOfIt() {
    start("maxWaitMillis=300", "url=" + url().replace("//", "//app:Fir5tHalf:Sec0ndHalf@"));
    assertThatThrownBy(pool::getConnection)
        .hasStackTraceContaining("port")
        .extracting(String::valueOf)
        .asString()
        .doesNotContain("Half");
    assertThat(log).noneMatch(line -> line.contains("Half"));
  }

  @Test
  void aFullServerOnlyMakesBorrowersWait() throws Exception {
    createUser("limited", "pw");
    database.execute("alter user limited with max_user_connections 2");
    assertAFullServerOnlyMakesBorrowersWait();
  }
}
