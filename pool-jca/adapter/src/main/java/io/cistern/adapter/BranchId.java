package io.cistern.adapter;

import java.util.Arrays;
import java.util.HexFormat;
import javax.transaction.xa.Xid;

/** An Xid's value. Servers and drivers each have their own class, and compare only within it. */
record BranchId(int format, String global, String branch) {
  static BranchId of(Xid xid) {
    HexFormat hex = HexFormat.of();
    return new BranchId(
        xid.getFormatId(),
        hex.formatHex(xid.getGlobalTransactionId()),
        hex.formatHex(xid.getBranchQualifier()));
  }

  static boolean same(Xid one, Xid other) {
    return one == other
        || (one.getFormatId() == other.getFormatId()
            && Arrays.equals(one.getGlobalTransactionId(), other.getGlobalTransactionId())
            && Arrays.equals(one.getBranchQualifier(), other.getBranchQualifier()));
  }
}
