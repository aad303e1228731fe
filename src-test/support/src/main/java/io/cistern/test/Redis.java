package io.cistern.test;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** A redis-server that stores nothing on disk. */
public final class Redis extends Service {
  private final List<String> arguments;

  private Redis(List<String> arguments) {
    this.arguments = arguments;
  }

  /** Starts a server with further arguments, such as {@code "--requirepass", "secret"}. */
  public static Redis start(String... arguments) {
    return start("", List.of(arguments));
  }

  /** Starts a server with a configuration file, which Sentinel needs and rewrites. */
  public static Redis start(String configuration, List<String> arguments) {
    Redis server = new Redis(arguments);
    Programs.unchecked(
        () ->
            Files.writeString(
                server.folder().resolve("redis.conf"),
                "bind %s\nport %d\n%s\n".formatted(Ports.HOST, server.port(), configuration)));
    server.restart();
    return server;
  }

  public String url() {
    return "redis://" + Ports.HOST + ":" + port();
  }

  /** Runs redis-cli against this server and returns what it prints. */
  public String cli(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Programs.find("redis-cli", "redis-tools"));
    command.addAll(List.of("-h", Ports.HOST, "-p", "" + port()));
    command.addAll(List.of(arguments));
    return Programs.run(folder(), command);
  }

  @Override
  List<String> command() {
    List<String> command = new ArrayList<>();
    command.add(Programs.find("redis-server", "redis-server"));
    command.addAll(List.of(folder().resolve("redis.conf").toString(), "--save", ""));
    command.addAll(arguments);
    return command;
  }

  @Override
  void probe() throws IOException {
    new Socket(InetAddress.getLoopbackAddress(), port()).close();
  }
}
