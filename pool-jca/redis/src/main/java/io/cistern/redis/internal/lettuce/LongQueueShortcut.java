package io.cistern.redis.internal.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.AttributeKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Lets a socket with many unanswered commands close in linear time.
 *
 * <p>For each write that fails, Lettuce searches its queue of unanswered commands. An index would
 * make the search quick, but would slow every command down. So a long queue is set aside when the
 * socket closes, which is just before Netty fails the pending writes. The commands are put back
 * just before Lettuce fails what is in the queue. All this happens on the event loop.
 */
final class LongQueueShortcut extends ChannelInboundHandlerAdapter {
  private static final int LONG_QUEUE = 1000;
  private static final AttributeKey<Boolean> WANTED =
      AttributeKey.valueOf(LongQueueShortcut.class, "wanted");

  private final Queue<RedisCommand<?, ?, ?>> unanswered;
  private final List<RedisCommand<?, ?, ?>> setAside = new ArrayList<>();

  private LongQueueShortcut(Queue<RedisCommand<?, ?, ?>> unanswered) {
    this.unanswered = unanswered;
  }

  /** A client that reconnects repeats its failed writes, which must then not be put back too. */
  static void requestIfSuitable(ConnectionBuilder builder, ClientOptions options) {
    builder
        .bootstrap()
        .attr(WANTED, !options.isAutoReconnect() && !options.isUseHashIndexedQueue());
  }

  static void install(Channel channel) {
    if (Boolean.TRUE.equals(channel.attr(WANTED).get())) {
      ChannelHandlerContext lettuce = channel.pipeline().context(CommandHandler.class);
      LongQueueShortcut shortcut =
          new LongQueueShortcut(((CommandHandler) lettuce.handler()).getStack());
      channel.pipeline().addBefore(lettuce.name(), null, shortcut);
      Futures.forget(channel.closeFuture().addListener(closed -> shortcut.setAsideIfLong()));
    }
  }

  private void setAsideIfLong() {
    if (unanswered.size() >= LONG_QUEUE) {
      setAside.addAll(unanswered);
      unanswered.clear();
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    unanswered.addAll(setAside);
    setAside.clear();
    context.fireChannelInactive();
  }
}
