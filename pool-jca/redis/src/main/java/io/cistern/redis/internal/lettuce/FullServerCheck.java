package io.cistern.redis.internal.lettuce;

import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisCommandExecutionException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.AttributeKey;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the refusal that a server at its {@code maxclients} sends unasked before it hangs up. If
 * the refusal arrives before the first command is written, Lettuce discards it and reports only a
 * closed socket. An instance serves one connect.
 */
public final class FullServerCheck extends ChannelInboundHandlerAdapter {
  private static final String REFUSAL = "ERR max number of clients";

  private static final AttributeKey<FullServerCheck> KEY =
      AttributeKey.valueOf(FullServerCheck.class, "check");

  private volatile @Nullable String refusal;

  private FullServerCheck() {}

  public static boolean isRefusal(Throwable failure) {
    return String.valueOf(failure.getMessage()).contains(REFUSAL);
  }

  /** Runs a connect, and has it fail with the server's refusal if there was one. */
  static <T> ConnectionFuture<T> around(
      ConnectionBuilder builder, Supplier<ConnectionFuture<T>> connect) {
    FullServerCheck check = new FullServerCheck();
    builder.bootstrap().attr(KEY, check);
    return connect
        .get()
        .thenCompose(
            (socket, failure) ->
                failure == null
                    ? CompletableFuture.completedFuture(socket)
                    : CompletableFuture.failedFuture(check.explain(failure)));
  }

  static void install(Channel channel, String beforeHandler) {
    FullServerCheck check = channel.attr(KEY).getAndSet(null);
    if (check != null) {
      channel.pipeline().addBefore(beforeHandler, null, check);
    }
  }

  private Throwable explain(Throwable failure) {
    String said = refusal;
    return said == null ? failure : new RedisCommandExecutionException(said);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    int length = Math.min(bytes.readableBytes(), 100);
    String first = bytes.toString(bytes.readerIndex(), length, StandardCharsets.US_ASCII);
    if (first.startsWith("-" + REFUSAL)) {
      refusal = first.substring(1).strip();
    }
    context.fireChannelRead(bytes);
    context.pipeline().remove(this);
  }
}
