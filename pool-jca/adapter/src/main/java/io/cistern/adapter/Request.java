package io.cistern.adapter;

import jakarta.resource.spi.ConnectionRequestInfo;
import org.jspecify.annotations.Nullable;

/**
 * Says which of a transaction's branches a managed connection is for. A server shares one managed
 * connection only among equal requests.
 */
final class Request implements ConnectionRequestInfo {
  private final int branch;

  /** Read only by a server that has kept the request, long after it was written. */
  private boolean answered;

  Request(int branch) {
    this.branch = branch;
  }

  /** Whether the server acts for itself. It then passes nothing, or an old request again. */
  static boolean isServersOwn(@Nullable ConnectionRequestInfo info) {
    return !(info instanceof Request request) || request.answered;
  }

  void answered() {
    answered = true;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Request request && request.branch == branch;
  }

  @Override
  public int hashCode() {
    return branch;
  }
}
