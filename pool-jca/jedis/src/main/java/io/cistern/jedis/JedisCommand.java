package io.cistern.jedis;

import io.cistern.redis.internal.logical.LogicalConnections;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandFlagsRegistry;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.StaticCommandFlagsRegistry;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.util.SafeEncoder;

/** One of Jedis's commands in the form that the pool's connections send. */
final class JedisCommand extends AsyncCommand<byte[], byte[], Object> {
  /** Only Jedis's own constants are kept, so the map is bounded. */
  private static final Map<ProtocolCommand, ProtocolKeyword> KEYWORDS = new ConcurrentHashMap<>();

  /** How long an interrupted blocking command still waits for a reply that is on its way. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final boolean blocking;

  /** Whether Jedis has been given the reply in advance, and so will not read it in its turn. */
  boolean promised;

  private JedisCommand(
      ProtocolKeyword name, CommandArgs<byte[], byte[]> arguments, boolean blocking) {
    super(new Command<>(name, new ReplyOutput(), arguments));
    this.blocking = blocking;
  }

  /** Converts a command. On a cluster, its first key chooses the node. */
  static JedisCommand of(CommandArguments command, boolean cluster) {
    byte[] key = cluster ? routingKey(command) : null;
    CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (int i = 1; i < command.size(); i++) {
      byte[] argument = command.get(i).getRaw();
      if (Arrays.equals(argument, key)) {
        arguments.addKey(argument);
      } else {
        arguments.add(argument);
      }
    }
    return new JedisCommand(keyword(command.getCommand()), arguments, command.isBlocking());
  }

  private static ProtocolKeyword keyword(ProtocolCommand name) {
    return name instanceof Enum
        ? KEYWORDS.computeIfAbsent(name, constant -> LogicalConnections.opaque(constant.getRaw()))
        : LogicalConnections.opaque(name.getRaw());
  }

  private static byte @Nullable [] routingKey(CommandArguments command) {
    if (!command.getKeys().isEmpty()) {
      Object key = command.getKeys().get(0);
      return key instanceof Rawable raw
          ? raw.getRaw()
          : key instanceof byte[] bytes ? bytes : SafeEncoder.encode((String) key);
    }
    if (command.getCommand() != Protocol.Command.PING
        && StaticCommandFlagsRegistry.registry().getRequestPolicy(command)
            != CommandFlagsRegistry.RequestPolicy.DEFAULT) {
      throw new UnsupportedOperationException(
          SafeEncoder.encode(command.getCommand().getRaw())
              + " would reach only one node of the cluster: use the pool's template or a Lettuce connection");
    }
    return null;
  }

  @Override
  public Object get(long timeout, TimeUnit unit) throws ExecutionException, TimeoutException {
    return Uninterruptible.await(
        nanos -> super.get(nanos, TimeUnit.NANOSECONDS), unit.toNanos(timeout));
  }

  /** The pool times every command but a blocking one, so only that one yields to an interrupt. */
  @Override
  public Object get() throws InterruptedException, ExecutionException {
    try {
      return super.get();
    } catch (InterruptedException interrupt) {
      try {
        return get(blocking ? GRACE_NANOS : Long.MAX_VALUE, TimeUnit.NANOSECONDS);
      } catch (TimeoutException e) {
        throw interrupt;
      } finally {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** The shared connection waits for a future that it derives from the last command. */
  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new Uninterruptible<>();
  }

  boolean is(Protocol.Command name) {
    return Arrays.equals(getType().getBytes(), name.getRaw());
  }

  /** Waits for the reply, and returns or throws what Jedis would have read from a socket. */
  @Nullable Object reply(StatefulConnection<?, ?> logical) {
    try {
      return LogicalConnections.await(logical, this);
    } catch (RedisCommandExecutionException e) {
      throw ReplyOutput.exception(String.valueOf(e.getMessage()));
    }
  }
}
