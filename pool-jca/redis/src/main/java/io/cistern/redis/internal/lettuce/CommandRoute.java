package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.protocol.ConnectionFacade;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * Takes the commands of a connection that has no socket of its own. The connections that {@link
 * RoutedConnection} and its kin build on a route are cheap enough to make one for each call.
 */
public abstract class CommandRoute implements RedisChannelWriter {
  private final ClientResources resources;

  protected CommandRoute(ClientResources resources) {
    this.resources = resources;
  }

  /** Sends a command without waiting. Whatever goes wrong later fails the command. */
  public abstract void send(RedisCommand<?, ?, ?> command);

  /** Sends commands in their order, and with one write where it can. */
  protected void sendAll(List<RedisCommand<?, ?, ?>> commands) {
    commands.forEach(this::send);
  }

  /** Whether a MULTI has been sent, and no EXEC or DISCARD after it. */
  public boolean isMulti() {
    return false;
  }

  /** Is called by a thread that is about to wait for a reply. */
  public void beforeWait(Future<?> reply) {}

  /** Hears the push messages of the socket that the route's commands go over. */
  public void addListener(PushListener listener) {
    throw new UnsupportedOperationException("This connection has no push messages");
  }

  public void removeListener(PushListener listener) {}

  @Override
  public final <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
    send(command);
    return command;
  }

  @Override
  public final <K, V> Collection<RedisCommand<K, V, ?>> write(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    sendAll(List.copyOf(commands));
    return Collections.unmodifiableCollection(commands);
  }

  @Override
  public void close() {}

  @Override
  public final CompletableFuture<Void> closeAsync() {
    close();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void setAutoFlushCommands(boolean autoFlush) {}

  @Override
  public void flushCommands() {}

  @Override
  public final void setConnectionFacade(ConnectionFacade connection) {}

  @Override
  public final ClientResources getClientResources() {
    return resources;
  }
}
