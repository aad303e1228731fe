package io.cistern.internal.engine;

/** Sets a pool's share of a cap that it has in common with other JVMs. Any thread may call it. */
public interface ShareControl {
  /**
   * The connections that a pool can use.
   *
   * @param wanted how many connections its borrowers use or wait for
   * @param kept how many connections it has or would keep idle, if no other pool needs the room
   */
  record Demand(int wanted, int kept) {}

  /**
   * A pool's part of the common cap.
   *
   * @param places how many connections the pool may have now
   * @param attainable how many connections the pool would be given if it asked for all
   * @param members how many pools share the cap, or zero if that is not known
   * @param explanation a sentence for borrowers who get no connection
   */
  record Share(int places, int attainable, int members, String explanation) {
    /** The share of a pool that has no cap in common with others. */
    public static final Share UNLIMITED = new Share(Integer.MAX_VALUE, Integer.MAX_VALUE, 0, "");
  }

  /**
   * Ends an open for which the share has no place. The open has not reached the server, so it does
   * not count as a failure, and the pool opens again when its share grows.
   */
  final class NoShareException extends Exception {
    private static final long serialVersionUID = 1L;
  }

  Demand demand();

  /**
   * Applies a share, and returns how many places the pool still holds. Of the connections beyond
   * the share, the idle ones close now and the borrowed ones as they come back.
   */
  int apply(Share share);

  Share current();

  /** Sets the action to run when a borrower waits for a larger share. It must not block. */
  void onShortage(Runnable action);

  boolean isPoolClosed();
}
