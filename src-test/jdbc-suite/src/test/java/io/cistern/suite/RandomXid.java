package io.cistern.suite;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import javax.transaction.xa.Xid;

final class RandomXid implements Xid {
  private final String id;
  private final byte branch;

  RandomXid() {
    this(UUID.randomUUID().toString(), 1);
  }

  private RandomXid(String id, int branch) {
    this.id = id;
    this.branch = (byte) branch;
  }

  /** The next branch of the same transaction. */
  RandomXid sibling() {
    return new RandomXid(id, branch + 1);
  }

  @Override
  public int getFormatId() {
    return 1;
  }

  @Override
  public byte[] getGlobalTransactionId() {
    return id.getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public byte[] getBranchQualifier() {
    return new byte[] {branch};
  }
}
