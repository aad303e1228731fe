package io.cistern.servers.management;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.test.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** Deploys the console with the set-up file that the manual ships, on a free port. */
final class ConsoleSetUp {
  private static final String EAR = "cistern-admin.ear";
  private static final int PORT = Ports.free();

  private ConsoleSetUp() {}

  /** The address of a path: on the console's own port if the path is the console's. */
  static URI address(String path) {
    return path.startsWith("/cistern-admin")
        ? URI.create("http://" + Ports.HOST + ":" + PORT + path)
        : AppServer.current().http(path);
  }

  static void install(AppServer server) throws Exception {
    String file =
        switch (server.name()) {
          case "wildfly" -> "wildfly-console.cli";
          case "liberty" -> "liberty-console.xml";
          default -> "glassfish-console.asadmin";
        };
    String block =
        Files.readString(Path.of("../../docs/servers", file))
            .replace("9991", "" + PORT)
            .replaceAll("(?s)<\\?xml.*<server>|</server>", "")
            .replaceAll(
                "(?<=deploy |admin |\")(\\$\\{server.config.dir}/)?" + EAR + "(?![.\\w])",
                "" + Archives.built(EAR))
            .lines()
            .filter(line -> !line.isBlank())
            .collect(Collectors.joining("\n"));
    server.bind(EAR, block);
    Stage.eventually()
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(() -> Client.console(Users.ADMIN).read("pools"));
  }

  static void remove(AppServer server) throws Exception {
    server.undeploy(EAR);
  }
}
