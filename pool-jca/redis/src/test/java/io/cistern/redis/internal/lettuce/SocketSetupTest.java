package io.cistern.redis.internal.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.DefaultEndpoint;
import io.lettuce.core.resource.ClientResources;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.Test;

class SocketSetupTest {
  /** Its buffers cannot grow, as when memory has run out. */
  private static final class Exhausted extends AbstractByteBufAllocator {
    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
      return Unpooled.buffer(initialCapacity, initialCapacity);
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
      return newHeapBuffer(initialCapacity, maxCapacity);
    }

    @Override
    public boolean isDirectBufferPooled() {
      return false;
    }
  }

  @Test
  void aSocketIsClosedOnceAnyOfItsBytesAreDropped() throws Exception {
    try (LettuceResources threads = new LettuceResources(false)) {
      ClientResources resources = threads.get();
      ClientOptions options = ClientOptions.create();
      EmbeddedChannel socket =
          new EmbeddedChannel(
              /* register= */ false,
              /* hasDisconnect= */ false,
              new CommandEncoder(),
              new CommandHandler(options, resources, new DefaultEndpoint(options, resources)));
      socket.config().setAllocator(new Exhausted());
      socket.register();
      new SocketSetup().afterChannelInitialized(socket);
      socket.writeInbound(Unpooled.wrappedBuffer(new byte[] {'$'}));
      assertThat(socket.isOpen()).isTrue();
      socket.writeInbound(Unpooled.wrappedBuffer(new byte[1 << 20]));
      assertThat(socket.isOpen()).isFalse();
    }
  }
}
