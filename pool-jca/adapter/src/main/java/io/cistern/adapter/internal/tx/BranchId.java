package io.cistern.adapter.internal.tx;

import java.util.Arrays;
import java.util.HexFormat;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/** The value of an Xid. Servers and drivers each have an Xid class that equals no other class. */
record BranchId(int format, String global, String branch) {
  static BranchId of(Xid xid) {
    HexFormat hex = HexFormat.of();
    return new BranchId(
        xid.getFormatId(),
        hex.formatHex(xid.getGlobalTransactionId()),
        hex.formatHex(xid.getBranchQualifier()));
  }

  // On JDK 17, the equals and hashCode that a record generates keep its class loader alive.

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BranchId id
        && format == id.format
        && global.equals(id.global)
        && branch.equals(id.branch);
  }

  @Override
  public int hashCode() {
    return 31 * global.hashCode() + branch.hashCode();
  }

  static boolean same(Xid one, Xid other) {
    return one == other
        || (one.getFormatId() == other.getFormatId()
            && Arrays.equals(one.getGlobalTransactionId(), other.getGlobalTransactionId())
            && Arrays.equals(one.getBranchQualifier(), other.getBranchQualifier()));
  }
}
