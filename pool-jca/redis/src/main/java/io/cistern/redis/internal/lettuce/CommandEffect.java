package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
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
      Stream.of(CommandType.values()).map(CommandEffect::ofKeyword).toArray(CommandEffect[]::new);

  public static CommandEffect of(RedisCommand<?, ?, ?> command) {
    ProtocolKeyword keyword = command.getType();
    CommandEffect effect = keyword instanceof CommandType type ? byType(type) : ofKeyword(keyword);
    return switch (effect) {
      case CLIENT -> ofClient(firstArgument(command));
      case HELLO -> firstArgument(command).isEmpty() ? NONE : IRREVERSIBLE;
      case SCRIPT -> firstArgument(command).equals("DEBUG") ? IRREVERSIBLE : NONE;
      // Without an output, Lettuce regards the command as answered as soon as it is written.
      case NONE, BLOCKS -> command.getOutput() == null ? IRREVERSIBLE : effect;
      // Lettuce tracks transactions too, but only those begun with its own constants.
      case MULTI, ENDS_MULTI -> keyword instanceof CommandType ? effect : IRREVERSIBLE;
      default -> effect;
    };
  }

  public boolean changesState() {
    return this != NONE && this != BLOCKS;
  }

  @SuppressWarnings("EnumOrdinal") // The table is built from the same enum, at run time.
  private static CommandEffect byType(CommandType type) {
    return BY_TYPE[type.ordinal()];
  }

  private static CommandEffect ofKeyword(ProtocolKeyword keyword) {
    return switch (upperCase(new String(keyword.getBytes(), StandardCharsets.ISO_8859_1))) {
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

  /** Reads the encoded argument, which is the same for a keyword, a string, bytes or a key. */
  private static String firstArgument(RedisCommand<?, ?, ?> command) {
    CommandArgs<?, ?> arguments = command.getArgs();
    if (arguments == null || arguments.count() == 0) {
      return "";
    }
    ByteBuf encoded = Unpooled.buffer();
    try {
      arguments.encode(encoded);
      byte[] start = new byte[Math.min(encoded.readableBytes(), 32)];
      encoded.readBytes(start);
      return upperCase(new String(start, StandardCharsets.ISO_8859_1).split("\r\n", 3)[1]);
    } finally {
      encoded.release();
    }
  }

  private static String upperCase(String text) {
    return text.toUpperCase(Locale.ROOT);
  }
}
