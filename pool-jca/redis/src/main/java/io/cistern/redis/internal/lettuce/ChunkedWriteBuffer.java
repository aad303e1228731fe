package io.cistern.redis.internal.lettuce;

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
 * The buffer that a {@link BatchingEndpoint} encodes commands into. The buffer passes its bytes on
 * whenever it has enough, so that Redis starts while the rest is encoded. A large array is never
 * copied whole: it leaves in chunks, as the socket takes them. Only the event loop may use the
 * buffer.
 */
final class ChunkedWriteBuffer extends UnpooledHeapByteBuf {
  private static final int FLUSH_BYTES = 16 * 1024;

  /** Each write wakes Redis, so smaller chunks slow large values down. */
  private static final int CHUNK_BYTES = 512 * 1024;

  private final ChannelHandlerContext out;

  ChunkedWriteBuffer(Channel channel) {
    super(channel.alloc(), 256, Integer.MAX_VALUE);
    out = channel.pipeline().context(CommandEncoder.class);
    channel.pipeline().addBefore(out.name(), null, new ChunkedWriteHandler());
  }

  @Override
  public ByteBuf writeBytes(byte[] bytes, int start, int length) {
    if (length >= FLUSH_BYTES) {
      passOn();
      write(new Chunks(bytes, start, length));
    } else if (super.writeBytes(bytes, start, length).isReadable(FLUSH_BYTES)) {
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

  private static final class Chunks implements ChunkedInput<ByteBuf> {
    private final byte[] bytes;
    private final int start;
    private final int length;
    private int done;

    Chunks(byte[] bytes, int start, int length) {
      this.bytes = bytes;
      this.start = start;
      this.length = length;
    }

    @Override
    public ByteBuf readChunk(ByteBufAllocator allocator) {
      int size = Math.min(CHUNK_BYTES, length - done);
      ByteBuf chunk = allocator.ioBuffer(size).writeBytes(bytes, start + done, size);
      done += size;
      return chunk;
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
