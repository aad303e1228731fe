package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.flush.FlushConsolidationHandler;

/** What Cistern adds to each of Lettuce's sockets. */
final class SocketSetup implements NettyCustomizer {
  /** A static allocator's memory would stay if a server kept an undeployed adapter's classes. */
  private final ByteBufAllocator allocator = Buffers.newAllocator();

  @Override
  public void afterBootstrapInitialized(Bootstrap bootstrap) {
    bootstrap.option(ChannelOption.ALLOCATOR, allocator);
    bootstrap.option(
        ChannelOption.RECVBUF_ALLOCATOR,
        new AdaptiveRecvByteBufAllocator(64, 2048, Buffers.LARGEST_READ));
  }

  @Override
  public void afterChannelInitialized(Channel channel) {
    ChannelPipeline pipeline = channel.pipeline();
    // Commands that arrive together leave in one system call.
    pipeline.addFirst(new FlushConsolidationHandler(256, true));
    pipeline.addFirst(new PromptClose());
    pipeline.addBefore(
        pipeline.context(CommandHandler.class).name(), null, new DroppedBytesCheck());
    LongQueueShortcut.install(channel);
    FullServerCheck.install(channel, pipeline.context(CommandEncoder.class).name());
  }

  /**
   * Tells Redis of a close before the close is reported as done. Java keeps a socket open until its
   * selector's next turn, and meanwhile a blocking command could take an element that nobody gets.
   */
  private static final class PromptClose extends ChannelOutboundHandlerAdapter {
    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
      if (context.channel() instanceof DuplexChannel socket && socket.isActive()) {
        Futures.forget(socket.shutdownOutput());
      }
      Futures.forget(context.close(promise));
    }
  }

  /**
   * Closes the socket if Lettuce drops bytes, as it does when it has no memory for a reply. Lettuce
   * would otherwise read on, and mistake the following bytes for the replies to other commands.
   */
  private static final class DroppedBytesCheck extends SimpleChannelInboundHandler<ByteBuf> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      context.fireChannelRead(bytes.retain());
      if (bytes.isReadable()) {
        Futures.forget(context.channel().close());
      }
    }
  }
}
