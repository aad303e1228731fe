package io.cistern.internal.engine;

/** Keeps a slot's word off the cache line of whatever lies before the slot in memory. */
@SuppressWarnings("unused")
abstract class SlotPadding extends NodeList.Node {
  private long pad1, pad2, pad3, pad4, pad5, pad6, pad7, pad8;
}
