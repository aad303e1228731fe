package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.protocol.RedisCommand;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What a command does to its connection, however the command is spelled. */
public enum CommandEffect {
  NONE,
  /** The command may wait at the server. */
  BLOCKS,
  MULTI,
  WATCH,
  UNWATCH,
  /** EXEC or DISCARD. */
  ENDS_MULTI,
  SELECT,
  /** READONLY or READWRITE. */
  READ_MODE,
  NAMES_CLIENT,
  TRACKING,
  /** The command leaves state that cannot be undone with certainty. */
  IRREVERSIBLE,
  /** The command would make replies go to the wrong commands. */
  FORBIDDEN,
  /** For this constant and the next two the arguments decide, so {@link #of} never returns them. */
  CLIENT,
  HELLO,
  SCRIPT;

  private static final CommandEffect[] BY_TYPE =
      Stream.of(CommandType.values())
          .map(type -> ofName(type.getBytes()))
          .toArray(CommandEffect[]::new);

  public static CommandEffect of(RedisCommand<?, ?, ?> command) {
    ProtocolKeyword keyword = command.getType();
    CommandEffect effect = keyword instanceof CommandType type ? byType(type) : ofCustom(keyword);
    return switch (effect) {
      case CLIENT -> ofClient(firstArgument(command));
      case HELLO -> firstArgument(command).isEmpty() ? NONE : IRREVERSIBLE;
      case SCRIPT -> firstArgument(command).equals("DEBUG") ? IRREVERSIBLE : NONE;
      // Without an output, Lettuce regards the command as answered as soon as it is written.
      case NONE, BLOCKS -> command.getOutput() == null ? IRREVERSIBLE : effect;
      // Lettuce tracks transactions too, but may miss the start or the end of a custom command's.
      case MULTI, ENDS_MULTI ->
          keyword instanceof CommandType || keyword instanceof OpaqueKeyword
              ? effect
              : IRREVERSIBLE;
      default -> effect;
    };
  }

  /**
   * Whether a command that {@link #BLOCKS} must leave a shared socket. WAIT must stay, since it
   * asks about the writes that went over its own socket.
   */
  public static boolean needsOwnSocket(RedisCommand<?, ?, ?> command) {
    String name = Arguments.keyword(command.getType().getBytes());
    return name.startsWith("XREAD")
        ? Arguments.of(command).stream().map(Arguments::keyword).anyMatch("BLOCK"::equals)
        : !name.startsWith("WAIT");
  }

  /** Whether no command blocks, or changes its connection. */
  public static boolean arePlain(List<? extends RedisCommand<?, ?, ?>> commands) {
    for (RedisCommand<?, ?, ?> command : commands) {
      if (of(command) != NONE) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether the commands are a MULTI, plain commands and an EXEC, which together leave no state.
   */
  public static boolean areOneTransaction(List<? extends RedisCommand<?, ?, ?>> commands) {
    int last = commands.size() - 1;
    return of(commands.get(0)) == MULTI
        && Arrays.equals(commands.get(last).getType().getBytes(), CommandType.EXEC.getBytes())
        && arePlain(commands.subList(1, last));
  }

  public boolean changesState() {
    return this != NONE && this != BLOCKS;
  }

  @SuppressWarnings("EnumOrdinal") // The table is built from the same enum, at run time.
  private static CommandEffect byType(CommandType type) {
    return BY_TYPE[type.ordinal()];
  }

  private static CommandEffect ofCustom(ProtocolKeyword keyword) {
    return keyword instanceof OpaqueKeyword opaque ? opaque.effect : ofName(keyword.getBytes());
  }

  static CommandEffect ofName(byte[] name) {
    return switch (Arguments.keyword(name)) {
      case "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BLMPOP", "BZPOPMIN", "BZPOPMAX", "BZMPOP" ->
          BLOCKS;
      case "BLMOVEM", "XREAD", "XREADGROUP", "WAIT", "WAITAOF" -> BLOCKS;
      case "MULTI" -> MULTI;
      case "WATCH" -> WATCH;
      case "UNWATCH" -> UNWATCH;
      case "EXEC", "DISCARD" -> ENDS_MULTI;
      case "SELECT" -> SELECT;
      case "READONLY", "READWRITE" -> READ_MODE;
      case "AUTH", "RESET", "QUIT", "ASKING", "MONITOR", "SYNC", "PSYNC", "REPLCONF", "HIMPORT" ->
          IRREVERSIBLE;
      case "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE" ->
          IRREVERSIBLE;
      case "CLIENT" -> CLIENT;
      case "HELLO" -> HELLO;
      case "SCRIPT" -> SCRIPT;
      default -> NONE;
    };
  }

  private static CommandEffect ofClient(String subcommand) {
    return switch (subcommand) {
      case "ID", "INFO", "LIST", "GETNAME", "GETREDIR", "TRACKINGINFO", "HELP" -> NONE;
      case "KILL", "PAUSE", "UNPAUSE", "UNBLOCK" -> NONE;
      case "SETNAME" -> NAMES_CLIENT;
      case "TRACKING", "CACHING" -> TRACKING;
      case "REPLY" -> FORBIDDEN;
      default -> IRREVERSIBLE;
    };
  }

  private static String firstArgument(RedisCommand<?, ?, ?> command) {
    return Arguments.of(command).stream().findFirst().map(Arguments::keyword).orElse("");
  }
}
