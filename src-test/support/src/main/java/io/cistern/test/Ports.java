package io.cistern.test;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Free loopback ports. */
public final class Ports {
  public static final String HOST = "127.0.0.1";

  // Below the ephemeral range, so that no outgoing connection takes a stopped server's port.
  private static final int FIRST = 12_000;
  private static final int LAST = 32_000;

  /**
   * Two JVMs of one suite run side by side, and must not take each other's stopped server's port.
   */
  private static final int PARITY = Integer.getInteger("test.fork", 0) & 1;

  private static final Set<Integer> GIVEN = ConcurrentHashMap.newKeySet();

  private Ports() {}

  /** A port that is free now and that this JVM has not been given before. */
  public static int free() {
    IOException last = null;
    for (int attempt = 0; attempt < 100; attempt++) {
      int port = (ThreadLocalRandom.current().nextInt(FIRST, LAST) & ~1) | PARITY;
      if (GIVEN.add(port)) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
          return socket.getLocalPort();
        } catch (IOException taken) {
          last = taken;
        }
      }
    }
    throw new IllegalStateException("No free port between " + FIRST + " and " + LAST, last);
  }
}
