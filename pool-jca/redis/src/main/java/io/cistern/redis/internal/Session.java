package io.cistern.redis.internal;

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
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;

/**
 * What borrowers have changed on one socket of a link. Every command for the socket passes {@link
 * #admit}, whichever API made it. The monitor guards {@code left}.
 */
final class Session implements RedisConnectionStateListener {
  final Link link;
  private final StatefulConnection<String, String> socket;
  private final boolean routed;
  private final Set<Effect> left = EnumSet.noneOf(Effect.class);
  private volatile boolean active;

  /**
   * Makes the session of a connection that is being constructed.
   *
   * @param routed whether its commands may go to other sockets, so that undoing would miss them
   */
  @SuppressWarnings("unchecked") // Each command brings its own codec.
  Session(Link link, StatefulConnection<?, ?> socket, boolean routed) {
    this.link = link;
    this.socket = (StatefulConnection<String, String>) socket;
    this.routed = routed;
    socket.addListener(this);
  }

  @Override
  public void onRedisConnected(RedisChannelHandler<?, ?> connection, SocketAddress address) {
    active = true;
    link.sessions.add(this);
  }

  @Override
  public void onRedisDisconnected(RedisChannelHandler<?, ?> connection) {
    lost();
  }

  /** A socket that never got through its handshake is no loss. */
  void lost() {
    if (active) {
      link.socketLost();
    }
  }

  <K, V, T> RedisCommand<K, V, T> admit(RedisCommand<K, V, T> command) {
    if (link.kind == Kind.SHARED) {
      return command;
    }
    return track(command, allowedEffect(command));
  }

  <K, V> Collection<? extends RedisCommand<K, V, ?>> admitAll(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    if (link.kind == Kind.SHARED) {
      return commands;
    }
    // All are checked before any is counted.
    Iterator<Effect> effects = commands.stream().map(this::allowedEffect).toList().iterator();
    List<RedisCommand<K, V, ?>> tracked = new ArrayList<>(commands.size());
    commands.forEach(command -> tracked.add(track(command, effects.next())));
    return tracked;
  }

  private Effect allowedEffect(RedisCommand<?, ?, ?> command) {
    Effect effect = Effect.of(command);
    if (effect == Effect.FORBIDDEN) {
      throw new RedisException("CLIENT REPLY is refused: replies would go to the wrong commands");
    } else if (effect == Effect.SELECT
        && link.kind == Kind.MASTER_REPLICA
        && link.reachesOtherNodes) {
      throw new RedisException(MasterReplicaHandle.SELECT_MISSES_REPLICAS);
    }
    return effect;
  }

  private <K, V, T> RedisCommand<K, V, T> track(RedisCommand<K, V, T> command, Effect effect) {
    if (effect.changesSession()) {
      note(effect);
    }
    if (link.manualFlush) {
      link.unflushed = true;
    }
    return new Tracked<>(command, link, effect);
  }

  private void note(Effect effect) {
    if (effect == Effect.READ_MODE && isClusterNode() && !link.reachesOtherNodes) {
      return; // Lettuce's own, as it opens a socket for reading.
    }
    if (effect == Effect.SPOILS || routed || (effect == Effect.READ_MODE && isClusterNode())) {
      link.spoil();
      return;
    }
    synchronized (this) {
      if (effect == Effect.ENDS_MULTI) {
        if (left.remove(Effect.MULTI)) {
          left.remove(Effect.WATCH);
        }
      } else if (effect != Effect.UNWATCH) {
        left.add(effect);
      } else if (!left.contains(Effect.MULTI)) {
        left.remove(Effect.WATCH);
      }
    }
    link.changed = true;
  }

  private boolean isClusterNode() {
    return link.kind == Kind.CLUSTER && !routed;
  }

  synchronized boolean hasLeft(Effect effect) {
    return left.contains(effect);
  }

  synchronized boolean isAsOpened() {
    return left.isEmpty();
  }

  /** Sends what undoes the changes. A refusal of any of it spoils the link. */
  void restore() {
    if (hasLeft(Effect.MULTI)) {
      send(CommandType.DISCARD);
    }
    undo(Effect.WATCH, CommandType.UNWATCH);
    undo(Effect.SELECT, CommandType.SELECT, String.valueOf(link.address.database()));
    undo(Effect.READ_MODE, CommandType.READWRITE);
    undo(Effect.NAMES_CLIENT, CommandType.CLIENT, "SETNAME", link.address.clientName());
    undo(Effect.TRACKING, CommandType.CLIENT, "TRACKING", "OFF");
  }

  private void undo(Effect effect, CommandType type, String... arguments) {
    if (hasLeft(effect)) {
      send(type, arguments);
      synchronized (this) {
        left.remove(effect);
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

  static AsyncCommand<String, String, String> command(CommandType type, String... arguments) {
    return new AsyncCommand<>(
        new Command<>(
            type,
            new StatusOutput<>(StringCodec.UTF8),
            new CommandArgs<>(StringCodec.UTF8).addValues(arguments)));
  }
}
