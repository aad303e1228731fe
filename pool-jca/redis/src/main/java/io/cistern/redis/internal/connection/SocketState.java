package io.cistern.redis.internal.connection;

import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.SocketObserver;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.cistern.redis.internal.lettuce.TrackedCommand;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;

/**
 * What borrowers have changed on one socket of a pooled connection, and how to undo it. Every
 * command that could change something passes {@link #admit}. The monitor guards {@code toUndo}.
 */
final class SocketState implements SocketObserver, RedisConnectionStateListener {
  private final PooledRedisConnection pooled;
  private final StatefulConnection<String, String> socket;
  private final boolean routed;
  private final Set<CommandEffect> toUndo = EnumSet.noneOf(CommandEffect.class);
  private volatile boolean active;

  /**
   * Begins to observe a Lettuce connection that is being constructed.
   *
   * @param routed whether commands may go to other sockets, where undoing them would not reach
   */
  @SuppressWarnings("unchecked") // Each command brings its own codec.
  SocketState(PooledRedisConnection pooled, StatefulConnection<?, ?> socket, boolean routed) {
    this.pooled = pooled;
    this.socket = (StatefulConnection<String, String>) socket;
    this.routed = routed;
    socket.addListener(this);
  }

  @Override
  public void onRedisConnected(RedisChannelHandler<?, ?> connection, SocketAddress address) {
    active = true;
    pooled.sockets.add(this);
  }

  @Override
  public void onRedisDisconnected(RedisChannelHandler<?, ?> connection) {
    socketClosed();
  }

  /** A socket that never completed its handshake does not break its pooled connection. */
  @Override
  public void socketClosed() {
    if (active) {
      pooled.socketLost();
    }
  }

  @Override
  public <K, V, T> RedisCommand<K, V, T> admit(RedisCommand<K, V, T> command) {
    StackReserve.require();
    if (pooled.type() == ConnectionType.SHARED) {
      return command;
    }
    return track(command, allowedEffect(command));
  }

  @Override
  public <K, V> Collection<? extends RedisCommand<K, V, ?>> admitAll(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    StackReserve.require();
    if (pooled.type() == ConnectionType.SHARED) {
      return commands;
    }
    // Every command is checked before the first is counted as unfinished.
    List<CommandEffect> effects = new ArrayList<>(commands.size());
    commands.forEach(command -> effects.add(allowedEffect(command)));
    List<RedisCommand<K, V, ?>> tracked = new ArrayList<>(commands.size());
    commands.forEach(command -> tracked.add(track(command, effects.get(tracked.size()))));
    return tracked;
  }

  private CommandEffect allowedEffect(RedisCommand<?, ?, ?> command) {
    CommandEffect effect = CommandEffect.of(command);
    if (effect == CommandEffect.FORBIDDEN) {
      throw new RedisException("CLIENT REPLY is refused: replies would go to the wrong commands");
    } else if (effect == CommandEffect.SELECT
        && pooled.type() == ConnectionType.MASTER_REPLICA
        && pooled.borrower().reachesOtherNodes) {
      throw new RedisException(BorrowerSettings.SELECT_MISSES_REPLICAS);
    }
    return effect;
  }

  private <K, V, T> RedisCommand<K, V, T> track(
      RedisCommand<K, V, T> command, CommandEffect effect) {
    if (effect.changesState()) {
      note(effect);
    }
    if (pooled.borrower().manualFlush) {
      pooled.borrower().unflushed = true;
    }
    return new TrackedCommand<>(command, effect, pooled);
  }

  private void note(CommandEffect effect) {
    if (effect == CommandEffect.READ_MODE
        && isClusterNode()
        && !pooled.borrower().reachesOtherNodes) {
      return; // Lettuce itself sends READONLY when it opens a socket for reading.
    }
    if (effect == CommandEffect.IRREVERSIBLE
        || routed
        || (effect == CommandEffect.READ_MODE && isClusterNode())) {
      pooled.preventReuse();
      return;
    }
    synchronized (this) {
      if (effect == CommandEffect.ENDS_MULTI) {
        if (toUndo.remove(CommandEffect.MULTI)) {
          toUndo.remove(CommandEffect.WATCH);
        }
      } else if (effect != CommandEffect.UNWATCH) {
        toUndo.add(effect);
      } else if (!toUndo.contains(CommandEffect.MULTI)) {
        toUndo.remove(CommandEffect.WATCH);
      }
    }
    pooled.markChanged();
  }

  void noteMulti() {
    note(CommandEffect.MULTI);
  }

  synchronized void forgetMulti() {
    toUndo.remove(CommandEffect.MULTI);
  }

  private boolean isClusterNode() {
    return pooled.type() == ConnectionType.CLUSTER && !routed;
  }

  synchronized boolean has(CommandEffect effect) {
    return toUndo.contains(effect);
  }

  synchronized boolean isAsOpened() {
    return toUndo.isEmpty();
  }

  /**
   * Sends the commands that undo the changes. If Redis refuses any, the connection is not reused.
   */
  void restore() {
    if (has(CommandEffect.MULTI)) {
      send(CommandType.DISCARD);
    }
    undo(CommandEffect.WATCH, CommandType.UNWATCH);
    undo(CommandEffect.SELECT, CommandType.SELECT, String.valueOf(pooled.address.database()));
    undo(CommandEffect.READ_MODE, CommandType.READWRITE);
    undo(CommandEffect.NAMES_CLIENT, CommandType.CLIENT, "SETNAME", pooled.address.clientName());
    undo(CommandEffect.TRACKING, CommandType.CLIENT, "TRACKING", "OFF");
  }

  private void undo(CommandEffect effect, CommandType type, String... arguments) {
    if (has(effect)) {
      send(type, arguments);
      synchronized (this) {
        toUndo.remove(effect);
      }
    }
  }

  Future<String> ping() {
    AsyncCommand<String, String, String> ping = command(CommandType.PING);
    socket.dispatch(ping);
    return ping;
  }

  private void send(CommandType type, String... arguments) {
    socket.dispatch(command(type, arguments));
  }

  private static AsyncCommand<String, String, String> command(
      CommandType type, String... arguments) {
    return new AsyncCommand<>(
        new Command<>(
            type,
            new StatusOutput<>(StringCodec.UTF8),
            new CommandArgs<>(StringCodec.UTF8).addValues(arguments)));
  }
}
