package io.cistern.adapter.internal.spi;

import jakarta.resource.spi.ConnectionRequestInfo;
import org.jspecify.annotations.Nullable;

/**
 * Says which of a transaction's branches a managed connection is for. A server shares one managed
 * connection only among equal requests.
 */
public final class BranchRequestInfo implements ConnectionRequestInfo {
  private final int branch;

  /** Needs no lock: only a server that has kept the request reads the flag, and much later. */
  private boolean answered;

  public BranchRequestInfo(int branch) {
    this.branch = branch;
  }

  /** Whether the server acts for itself. The server then passes no request, or an old request. */
  static boolean isServersOwn(@Nullable ConnectionRequestInfo info) {
    return !(info instanceof BranchRequestInfo request) || request.answered;
  }

  public void answered() {
    answered = true;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BranchRequestInfo request && request.branch == branch;
  }

  @Override
  public int hashCode() {
    return branch;
  }
}
