package io.cistern.test;

import java.nio.file.Path;
import java.util.List;
import org.h2.tools.Server;

/** H2's TCP server, in a process of its own, with its databases in files. */
public final class H2 extends Database {
  private H2() {}

  public static H2 start() {
    H2 server = new H2();
    server.restart();
    return server;
  }

  @Override
  public String url(int port, String database) {
    return "jdbc:h2:tcp://" + Ports.HOST + ":" + port + "/./" + database + ";DB_CLOSE_DELAY=-1";
  }

  @Override
  List<String> command() {
    Path jar =
        Path.of(
            Programs.unchecked(
                Server.class.getProtectionDomain().getCodeSource().getLocation()::toURI));
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Dh2.bindAddress=" + Ports.HOST,
        "-cp",
        jar.toString(),
        Server.class.getName(),
        "-tcp",
        "-tcpPort",
        "" + port(),
        "-ifNotExists",
        "-baseDir",
        folder().toString());
  }
}
