package io.cistern.redis.internal;

import io.lettuce.core.protocol.CommandEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.stream.ChunkedInput;
import io.netty.handler.stream.ChunkedWriteHandler;

/**
 * What a {@link Wire} encodes commands into. It passes its bytes on whenever it has enough, so that
 * the server starts while the rest is encoded. A large array is never copied whole: it leaves in
 * pieces, as the socket takes them. For the event loop only.
 */
final class Outlet extends UnpooledHeapByteBuf {
  private static final int ENOUGH = 16 * 1024;

  /**
   * With a quarter of this, values of a megabyte took half as long again: each write wakes Redis.
   */
  private static final int PIECE = 512 * 1024;

  private final ChannelHandlerContext out;

  Outlet(Channel channel) {
    super(channel.alloc(), 256, Integer.MAX_VALUE);
    out = channel.pipeline().context(CommandEncoder.class);
    channel.pipeline().addBefore(out.name(), null, new ChunkedWriteHandler());
  }

  @Override
  public ByteBuf writeBytes(byte[] bytes, int start, int length) {
    if (length >= ENOUGH) {
      passOn();
      write(new Pieces(bytes, start, length));
    } else if (super.writeBytes(bytes, start, length).isReadable(ENOUGH)) {
      send();
    }
    return this;
  }

  void send() {
    passOn();
    out.flush();
  }

  private void passOn() {
    if (isReadable()) {
      write(out.alloc().ioBuffer(readableBytes()).writeBytes(this));
      clear();
    }
  }

  private void write(Object bytes) {
    out.write(bytes).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
  }

  private static final class Pieces implements ChunkedInput<ByteBuf> {
    private final byte[] bytes;
    private final int start;
    private final int length;
    private int done;

    Pieces(byte[] bytes, int start, int length) {
      this.bytes = bytes;
      this.start = start;
      this.length = length;
    }

    @Override
    public ByteBuf readChunk(ByteBufAllocator allocator) {
      int size = Math.min(PIECE, length - done);
      ByteBuf piece = allocator.ioBuffer(size).writeBytes(bytes, start + done, size);
      done += size;
      return piece;
    }

    @Override
    @SuppressWarnings("deprecation")
    public ByteBuf readChunk(ChannelHandlerContext context) {
      return readChunk(context.alloc());
    }

    @Override
    public boolean isEndOfInput() {
      return done == length;
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public long progress() {
      return done;
    }

    @Override
    public void close() {}
  }
}
