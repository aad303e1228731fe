package io.cistern.redis.internal;

import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.stream.Stream;

/** What a command does to its connection, however it is spelled. */
enum Effect {
  NONE,
  /** It may wait at the server. */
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
  /** It leaves state that cannot be undone with certainty. */
  SPOILS,
  /** It would have replies go to the wrong commands. */
  FORBIDDEN,
  /** Its arguments decide. */
  CLIENT,
  HELLO,
  SCRIPT;

  private static final Effect[] BY_TYPE =
      Stream.of(CommandType.values()).map(Effect::ofKeyword).toArray(Effect[]::new);

  static Effect of(RedisCommand<?, ?, ?> command) {
    ProtocolKeyword keyword = command.getType();
    Effect effect = keyword instanceof CommandType type ? byType(type) : ofKeyword(keyword);
    return switch (effect) {
      case CLIENT -> ofClient(firstArgument(command));
      case HELLO -> firstArgument(command).isEmpty() ? NONE : SPOILS;
      case SCRIPT -> firstArgument(command).equals("DEBUG") ? SPOILS : NONE;
      // Without an output, Lettuce takes the command for answered as soon as it is written.
      case NONE, BLOCKS -> command.getOutput() == null ? SPOILS : effect;
      // Lettuce keeps its own idea of a transaction, and knows only its own spelling.
      case MULTI, ENDS_MULTI -> keyword instanceof CommandType ? effect : SPOILS;
      default -> effect;
    };
  }

  boolean changesSession() {
    return this != NONE && this != BLOCKS;
  }

  @SuppressWarnings("EnumOrdinal") // The table is built from the same enum, at run time.
  private static Effect byType(CommandType type) {
    return BY_TYPE[type.ordinal()];
  }

  private static Effect ofKeyword(ProtocolKeyword keyword) {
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
          SPOILS;
      case "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE" ->
          SPOILS;
      case "CLIENT" -> CLIENT;
      case "HELLO" -> HELLO;
      case "SCRIPT" -> SCRIPT;
      default -> NONE;
    };
  }

  private static Effect ofClient(String subcommand) {
    return switch (subcommand) {
      case "ID", "INFO", "LIST", "GETNAME", "GETREDIR", "TRACKINGINFO", "HELP" -> NONE;
      case "KILL", "PAUSE", "UNPAUSE", "UNBLOCK" -> NONE;
      case "SETNAME" -> NAMES_CLIENT;
      case "TRACKING", "CACHING" -> TRACKING;
      case "REPLY" -> FORBIDDEN;
      default -> SPOILS;
    };
  }

  /** Read from the wire form, which is the same for a keyword, a string, bytes or a key. */
  private static String firstArgument(RedisCommand<?, ?, ?> command) {
    CommandArgs<?, ?> arguments = command.getArgs();
    if (arguments == null || arguments.count() == 0) {
      return "";
    }
    ByteBuf wire = Unpooled.buffer();
    try {
      arguments.encode(wire);
      byte[] start = new byte[Math.min(wire.readableBytes(), 32)];
      wire.readBytes(start);
      return upperCase(new String(start, StandardCharsets.ISO_8859_1).split("\r\n", 3)[1]);
    } finally {
      wire.release();
    }
  }

  private static String upperCase(String text) {
    return text.toUpperCase(Locale.ROOT);
  }
}
