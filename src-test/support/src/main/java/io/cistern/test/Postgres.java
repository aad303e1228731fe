package io.cistern.test;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** PostgreSQL with SCRAM passwords, no fsync, and prepared transactions on. */
public final class Postgres extends Database {
  private final List<String> settings =
      new ArrayList<>(
          List.of(
              "listen_addresses=" + Ports.HOST,
              "port=" + port(),
              "unix_socket_directories=",
              "dynamic_shared_memory_type=mmap",
              "fsync=off",
              "max_prepared_transactions=100"));

  Postgres() {}

  /** Starts a server with further settings, such as {@code "max_connections=30"}. */
  public static Postgres start(String... settings) {
    Postgres server = new Postgres();
    server.settings.addAll(List.of(settings));
    server.createCluster();
    server.restart();
    return server;
  }

  @Override
  public String url(int port, String database) {
    return "jdbc:postgresql://" + Ports.HOST + ":" + port + "/" + database;
  }

  @Override
  List<String> command() {
    List<String> command = program("postgres", "-D", "data");
    settings.forEach(setting -> command.add("--" + setting));
    return command;
  }

  @Override
  String stopSignal() {
    return "INT";
  }

  /** Discards the server's data, and starts it as a standby of the server behind a port. */
  void restartAsStandby(int primaryPort) {
    kill();
    Programs.run(folder(), List.of("rm", "-rf", "data"));
    ownFolder();
    String primary =
        "host=%s port=%d user=%s password=%s"
            .formatted(Ports.HOST, primaryPort, username(), password());
    Programs.run(
        folder(),
        program(
            "pg_basebackup",
            "--pgdata=data",
            "--dbname=" + primary,
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-manifest",
            "--no-sync"));
    restart();
  }

  private void ownFolder() {
    if (Programs.isRoot()) {
      Programs.run(folder(), List.of("chown", "-R", "nobody", "."));
    }
  }

  private void createCluster() {
    Programs.unchecked(() -> Files.writeString(folder().resolve("password"), password()));
    Programs.unchecked(
        () -> Files.writeString(folder().resolve("create.sql"), "CREATE DATABASE " + NAME + "\n"));
    ownFolder();
    Programs.run(
        folder(),
        program(
            "initdb",
            "--pgdata=data",
            "--username=" + username(),
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync"));
    List<String> create = new ArrayList<>(List.of("sh", "-c", "\"$@\" < create.sql", "sh"));
    create.addAll(program("postgres", "--single", "-F", "-D", "data", "postgres"));
    Programs.run(folder(), create);
  }

  private static List<String> program(String name, String... arguments) {
    List<String> command =
        Programs.asUnprivilegedUser(Programs.find(name, "postgresql", debianFolders()));
    command.addAll(List.of(arguments));
    return command;
  }

  private static Path[] debianFolders() {
    return Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
        .flatMap(Stream::of)
        .map(version -> version.toPath().resolve("bin"))
        .sorted(Comparator.reverseOrder())
        .toArray(Path[]::new);
  }
}
