package io.cistern.redis.internal.logical;

import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.handle.ClusterHandle;
import io.cistern.redis.internal.handle.ConnectionHandle;
import io.cistern.redis.internal.handle.DataHandle;
import io.cistern.redis.internal.handle.MasterReplicaHandle;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.CommandRoute;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.multiplex.ClusterTarget;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The route of a logical connection. Plain commands go over the tenant's multiplexed connection.
 * The first command that would block or change that connection borrows one, which then takes all
 * commands until the logical connection is closed, and is cleaned like any other.
 *
 * <ul>
 *   <li>The monitor guards {@code own}, {@code queued} and the flags.
 *   <li>A borrowed connection that is lost is given up only if no command has left state on it.
 *       Otherwise the later commands fail, since they would run outside their transaction or in
 *       another database.
 *   <li>Plain commands still work after the close, as on a connection that a library shares among
 *       its callers. Cursors rely on that.
 * </ul>
 */
final class CommandSession extends CommandRoute {
  private static final CompletableFuture<?> NOTHING = CompletableFuture.completedFuture("");

  private final LogicalServices services;
  private final @Nullable String tenant;
  private final RedisCodec<?, ?> codec;
  private final boolean cluster;
  private final Sharing sharing;
  private final QueuedCommands queued = new QueuedCommands();
  private @Nullable OwnConnection own;
  private CompletableFuture<?> lastShared = NOTHING;
  private boolean inMulti;
  private boolean watching;
  private boolean changedForGood;
  private boolean closed;

  /** Only the caller of {@link #exchange} uses this field. */
  private @Nullable AsyncCommand<?, ?, ?> lastSentAhead;

  CommandSession(
      LogicalServices services,
      @Nullable String tenant,
      RedisCodec<?, ?> codec,
      boolean cluster,
      Sharing sharing) {
    super(services.context().resources().get());
    this.services = services;
    this.tenant = tenant;
    this.codec = codec;
    this.cluster = cluster;
    this.sharing = sharing;
  }

  @Override
  public void send(RedisCommand<?, ?, ?> command) {
    CommandEffect effect = CommandEffect.of(command);
    if (cluster && (effect == CommandEffect.MULTI || effect == CommandEffect.WATCH)) {
      throw new RedisException(
          "MULTI and WATCH are refused on a cluster, where they would miss the node of the keys");
    }
    send(command, effect, cluster ? ClusterTarget.BY_KEY : CommandSession::sendToOneServer);
  }

  synchronized void send(
      RedisCommand<?, ?, ?> command, CommandEffect effect, ClusterTarget target) {
    dropIfLost();
    boolean blocks = effect == CommandEffect.BLOCKS && CommandEffect.needsOwnSocket(command);
    boolean mayShare = closed ? !changedForGood && !inMulti : sharing.shared() && own == null;
    try {
      if (mayShare && !blocks && !effect.changesState()) {
        services.sender().send(tenant, command, target);
        noteShared(command);
      } else {
        OwnConnection borrowed = own(blocks);
        note(effect);
        if (queued.hold(command, effect)) {
          return;
        }
        List<RedisCommand<?, ?, ?>> held = queued.take();
        if (!held.isEmpty() && effect == CommandEffect.ENDS_MULTI) {
          held.add(command);
          dispatchAll(borrowed, held);
        } else {
          dispatchAll(borrowed, held);
          borrowed.run(
              handle -> sendOn(handle, command, target, blocks), command::completeExceptionally);
        }
      }
    } finally {
      services.context().resources().leaveThread();
    }
  }

  /** Only one server answers in order, so on a cluster every unanswered command counts. */
  private void noteShared(RedisCommand<?, ?, ?> command) {
    if (command instanceof CompletableFuture<?> reply) {
      lastShared =
          cluster && !lastShared.isDone() ? CompletableFuture.allOf(lastShared, reply) : reply;
    }
  }

  @Override
  protected synchronized void sendAll(List<RedisCommand<?, ?, ?>> commands) {
    dropIfLost();
    if (commands.size() < 2 || !suitsOneWrite(commands)) {
      super.sendAll(commands);
      return;
    }
    OwnConnection borrowed = own(false);
    commands.forEach(command -> note(CommandEffect.of(command)));
    dispatchAll(borrowed, queued.end());
    dispatchAll(borrowed, commands);
  }

  private static void dispatchAll(OwnConnection borrowed, List<RedisCommand<?, ?, ?>> commands) {
    if (!commands.isEmpty()) {
      borrowed.run(
          handle -> handle.dispatchAll(commands),
          failure -> commands.forEach(command -> command.completeExceptionally(failure)));
    }
  }

  /**
   * The multiplexed connection gathers commands by itself, and a blocking one has its own limit.
   */
  private boolean suitsOneWrite(List<RedisCommand<?, ?, ?>> commands) {
    return !cluster
        && (own != null || CommandEffect.of(commands.get(0)).changesState())
        && !anyBlocks(commands);
  }

  /**
   * Sends the commands of a caller who does nothing else with this connection meanwhile.
   *
   * @param waits whether the caller reads the replies next. The call may then wait for them itself.
   *     Otherwise a call that waits must follow
   */
  void exchange(List<? extends AsyncCommand<?, ?, ?>> commands, boolean waits) {
    LettuceResources.requireMayWait();
    AsyncCommand<?, ?, ?> ahead = lastSentAhead;
    lastSentAhead = null;
    if (cluster || !isQuiet() || anyBlocks(commands)) {
      if (ahead != null && !ahead.isDone()) {
        // No wait with a limit will follow, and the commands that went ahead have no timers.
        awaitOwn().awaitOutcome(ahead, System.nanoTime());
      }
      sendAll(List.copyOf(commands));
    } else if (waits
        && isSharing()
        && (CommandEffect.arePlain(commands) || CommandEffect.areOneTransaction(commands))) {
      services.multiplexer().callAll(tenant, commands);
    } else if (waits) {
      ownFor(commands).exchange(commands);
    } else {
      ownFor(commands).sendAhead(commands);
      lastSentAhead = commands.get(commands.size() - 1);
    }
  }

  private static boolean anyBlocks(List<? extends RedisCommand<?, ?, ?>> commands) {
    for (RedisCommand<?, ?, ?> command : commands) {
      if (CommandEffect.of(command) == CommandEffect.BLOCKS) {
        return true;
      }
    }
    return false;
  }

  /** Whether the connection is open, and no earlier command is on the multiplexed connection. */
  private synchronized boolean isQuiet() {
    return !closed && lastShared.isDone();
  }

  private synchronized boolean isSharing() {
    dropIfLost();
    return sharing.shared() && own == null;
  }

  private ConnectionHandle<?> ownFor(List<? extends RedisCommand<?, ?, ?>> commands) {
    ConnectionHandle<?> handle = awaitOwn();
    synchronized (this) {
      commands.forEach(command -> note(CommandEffect.of(command)));
    }
    return handle;
  }

  /** Does what {@link #reserve} does, on the caller's thread where it can. */
  ConnectionHandle<?> awaitOwn() {
    boolean mayBorrow;
    synchronized (this) {
      dropIfLost();
      ConnectionHandle<?> ready = own == null ? null : own.ifReady();
      if (ready != null) {
        return ready;
      }
      mayBorrow = own == null && isQuiet() && sharing.readFrom() == null;
    }
    if (mayBorrow) {
      ConnectionHandle<?> handle = services.handles().borrow(ownKey(false), codec);
      if (adopt(handle)) {
        return handle;
      }
      handle.close();
    }
    return Futures.await(reserve(), 0);
  }

  /** Returns false if another thread has used or closed this connection during the borrow. */
  private synchronized boolean adopt(ConnectionHandle<?> handle) {
    boolean wanted = own == null && isQuiet();
    if (wanted) {
      own = new OwnConnection(services, handle);
    }
    return wanted;
  }

  private void sendOn(
      ConnectionHandle<?> handle,
      RedisCommand<?, ?, ?> command,
      ClusterTarget target,
      boolean blocks) {
    Duration usual = blocks && !sharing.blockingTimesOut() ? handle.getTimeout() : null;
    if (usual != null) {
      handle.setTimeout(Duration.ZERO);
    }
    (cluster ? target : ClusterTarget.BY_KEY).send(handle, command);
    if (usual != null) {
      handle.setTimeout(usual);
    }
  }

  /** A caller that could not wait to learn what the URL leads to has taken it for one server. */
  private static void sendToOneServer(
      StatefulConnection<?, ?> connection, RedisCommand<?, ?, ?> command) {
    boolean hasKey = command.getArgs() != null && command.getArgs().getFirstEncodedKey() != null;
    if (!hasKey && command.getType() != CommandType.PING) {
      throw new RedisException(
          "The URL has turned out to lead to a cluster, so a command for one server was not sent."
              + " Try again, or name two nodes in the URL");
    }
    ClusterTarget.dispatch(connection, command);
  }

  private void note(CommandEffect effect) {
    switch (effect) {
      case MULTI -> inMulti = true;
      case WATCH -> watching = true;
      case UNWATCH -> watching &= inMulti;
      case ENDS_MULTI -> {
        watching &= !inMulti;
        inMulti = false;
      }
      default -> changedForGood |= effect.changesState();
    }
  }

  private void dropIfLost() {
    if (own != null && own.isLost() && !inMulti && !watching && !changedForGood) {
      own.close();
      own = null;
    }
  }

  private OwnConnection own(boolean forBlocking) {
    if (closed) {
      throw new RedisException("Connection is closed");
    }
    if (own == null) {
      ReadFrom readFrom = sharing.readFrom();
      own = new OwnConnection(services, ownKey(forBlocking), codec, lastShared);
      if (readFrom != null) {
        own.run(handle -> readFrom(handle, readFrom), CommandSession::leaveToNextCommand);
      }
    }
    return own;
  }

  private SubPoolKey ownKey(boolean forBlocking) {
    ConnectionType server =
        sharing.readFrom() == null ? ConnectionType.STANDALONE : ConnectionType.MASTER_REPLICA;
    return new SubPoolKey(tenant, cluster ? ConnectionType.CLUSTER : server, forBlocking);
  }

  private static void readFrom(ConnectionHandle<?> handle, ReadFrom readFrom) {
    if (handle instanceof ClusterHandle nodes) {
      nodes.setReadFrom(readFrom);
    } else {
      ((MasterReplicaHandle) handle).setReadFrom(readFrom);
    }
  }

  /** A setting fails only if the connection is lost, which the next command reports. */
  private static void leaveToNextCommand(Throwable unused) {}

  /** Borrows a connection for all further commands, unless there is one. */
  synchronized CompletableFuture<ConnectionHandle<?>> reserve() {
    dropIfLost();
    CompletableFuture<ConnectionHandle<?>> ready = new CompletableFuture<>();
    own(false).run(ready::complete, ready::completeExceptionally);
    return ready;
  }

  @Override
  public synchronized boolean isMulti() {
    return inMulti;
  }

  @Override
  public void beforeWait(Future<?> reply) {
    if (!reply.isDone()) {
      LettuceResources.requireMayWait();
      services.sender().beforeWait(tenant, reply);
    }
  }

  @Override
  public synchronized void setAutoFlushCommands(boolean autoFlush) {
    if (own != null || !autoFlush) {
      own(false)
          .run(
              handle -> handle.setAutoFlushCommands(autoFlush), CommandSession::leaveToNextCommand);
    }
  }

  @Override
  public synchronized void flushCommands() {
    if (own != null) {
      own.run(ConnectionHandle::flushCommands, CommandSession::leaveToNextCommand);
    }
  }

  @Override
  public synchronized void addListener(PushListener listener) {
    own(false)
        .run(
            handle -> ((DataHandle<?>) handle).addListener(listener),
            CommandSession::leaveToNextCommand);
  }

  @Override
  public synchronized void removeListener(PushListener listener) {
    if (own != null) {
      own.run(
          handle -> ((DataHandle<?>) handle).removeListener(listener),
          CommandSession::leaveToNextCommand);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    OwnConnection borrowed = own;
    own = null;
    queued.end().forEach(RedisCommand::cancel);
    if (borrowed != null) {
      borrowed.close();
    }
  }
}
