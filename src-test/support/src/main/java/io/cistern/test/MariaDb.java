package io.cistern.test;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** MariaDB with no flush at commit. */
public final class MariaDb extends Database {
  private final List<String> settings;

  private MariaDb(List<String> settings) {
    this.settings = new ArrayList<>(settings);
  }

  /** Starts a server with further settings, such as {@code "max_connections=30"}. */
  public static MariaDb start(String... settings) {
    MariaDb server = new MariaDb(List.of(settings));
    server.createData();
    server.restart();
    return server;
  }

  @Override
  public String url(int port, String database) {
    return "jdbc:mariadb://" + Ports.HOST + ":" + port + "/" + database;
  }

  @Override
  List<String> command() {
    List<String> command = program("mariadbd");
    command.add("--bind-address=" + Ports.HOST);
    command.add("--port=" + port());
    command.add("--socket=" + folder().resolve("socket"));
    command.add("--init-file=" + folder().resolve("init.sql"));
    command.add("--character-set-server=utf8mb4");
    settings.forEach(setting -> command.add("--" + setting));
    return command;
  }

  /** Sets a variable for the next start; the last value of a variable counts. */
  void addSetting(String setting) {
    settings.add(setting);
  }

  private void createData() {
    String init =
        """
        SET sql_log_bin = 0;
        CREATE DATABASE IF NOT EXISTS %1$s;
        CREATE USER IF NOT EXISTS '%2$s'@'%%' IDENTIFIED BY '%3$s';
        GRANT ALL ON *.* TO '%2$s'@'%%' WITH GRANT OPTION;
        """
            .formatted(NAME, username(), password());
    Programs.unchecked(() -> Files.writeString(folder().resolve("init.sql"), init));
    List<String> install = program("mariadb-install-db");
    install.add("--skip-test-db");
    Programs.run(folder(), install);
  }

  private List<String> program(String name) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Programs.find(name, "mariadb-server"),
                "--no-defaults",
                "--datadir=" + folder().resolve("data"),
                "--tmpdir=" + folder(),
                "--skip-name-resolve",
                "--innodb-log-file-size=8M",
                "--innodb-flush-log-at-trx-commit=2"));
    if (Programs.isRoot()) {
      command.add("--user=root");
    }
    return command;
  }
}
