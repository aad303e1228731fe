package io.cistern.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ServicesTest {
  @Test
  void databasesWantTheirPasswordAndComeBackAfterAKill() {
    for (Supplier<Database> kind :
        List.<Supplier<Database>>of(Postgres::start, MariaDb::start, H2::start)) {
      Path folder;
      try (Database database = kind.get()) {
        folder = database.folder();
        assertThatThrownBy(() -> DriverManager.getConnection(database.url(), "cistern", "wrong"))
            .isInstanceOf(SQLException.class);
        database.execute("create table t (n int)", "insert into t values (7)");
        database.restart();
        database.kill();
        database.restart();
        assertThat(database.query("select n from t")).isEqualTo("7");
      }
      assertThat(folder).doesNotExist();
    }
  }

  @Test
  void theRelayStallsDeliversAndCuts() throws IOException {
    byte[] ping = "PING\r\n".getBytes(StandardCharsets.US_ASCII);
    try (Redis redis = Redis.start();
        Relay relay = Relay.to(redis.port())) {
      relay.next(1, Fault.STALL, Direction.TO_CLIENT);
      try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), relay.port())) {
        socket.setSoTimeout(100);
        socket.getOutputStream().write(ping);
        assertThatThrownBy(socket.getInputStream()::read)
            .isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(30_000);
        relay.heal();
        assertThat(socket.getInputStream().readNBytes(7)).asString().isEqualTo("+PONG\r\n");
        relay.existing(Fault.CUT, Direction.TO_CLIENT);
        socket.getOutputStream().write(ping);
        assertThat(socket.getInputStream().read()).isEqualTo(-1);
      }
      assertThat(relay.roundTrips()).isEqualTo(2);
      assertThat(relay.accepted()).isEqualTo(1);
    }
  }

  @Test
  void aMissingProgramSaysWhatToInstall() {
    assertThatThrownBy(() -> Programs.find("cistern-absent", "its-package"))
        .hasMessageContaining("apt-get install its-package");
  }
}
