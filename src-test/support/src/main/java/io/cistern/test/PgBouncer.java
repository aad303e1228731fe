package io.cistern.test;

import java.nio.file.Files;
import java.util.List;

/** PgBouncer in front of a PostgreSQL server, with the same administrator. */
public final class PgBouncer extends Database {
  private final Database server;

  private PgBouncer(Database server) {
    this.server = server;
  }

  /**
   * Starts it in the mode "session", "transaction" or "statement", with so many server connections.
   */
  public static PgBouncer start(Database server, String mode, int size) {
    PgBouncer bouncer = new PgBouncer(server);
    String settings =
        """
        [databases]
        * = host=%1$s port=%2$d
        [pgbouncer]
        listen_addr = %1$s
        listen_port = %3$d
        unix_socket_dir =
        auth_type = scram-sha-256
        auth_file = users.txt
        ignore_startup_parameters = extra_float_digits
        pool_mode = %4$s
        default_pool_size = %5$d
        """
            .formatted(Ports.HOST, server.port(), bouncer.port(), mode, size);
    String users = "\"%s\" \"%s\"\n".formatted(server.username(), server.password());
    Programs.unchecked(
        () -> Files.writeString(bouncer.folder().resolve("pgbouncer.ini"), settings));
    Programs.unchecked(() -> Files.writeString(bouncer.folder().resolve("users.txt"), users));
    if (Programs.isRoot()) {
      Programs.run(bouncer.folder(), List.of("chown", "-R", "nobody", "."));
    }
    bouncer.restart();
    return bouncer;
  }

  @Override
  public String url(int port, String database) {
    return server.url(port, database);
  }

  @Override
  List<String> command() {
    List<String> command = Programs.asUnprivilegedUser(Programs.find("pgbouncer", "pgbouncer"));
    command.add("pgbouncer.ini");
    return command;
  }
}
