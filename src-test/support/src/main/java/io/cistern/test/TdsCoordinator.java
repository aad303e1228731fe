package io.cistern.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * The XA procedures of a {@link TdsStub}, which the driver calls on its control connection. A
 * branch's id also serves as the cookie with which a session enlists. The monitor guards all state.
 */
final class TdsCoordinator {
  private static final class Branch {
    final List<String> writes = new ArrayList<>();
    boolean prepared;
    boolean aborted;
  }

  private final Map<String, Branch> branches = new LinkedHashMap<>();
  private final List<String> stored;

  TdsCoordinator(List<String> stored) {
    this.stored = stored;
  }

  synchronized void write(String cookie, String sql) {
    requireNonNull(branches.get(cookie)).writes.add(sql);
  }

  synchronized void abort(String cookie) {
    requireNonNull(branches.get(cookie)).aborted = true;
  }

  /** Runs a procedure, and puts its results in the places of its output parameters. */
  synchronized void call(String procedure, List<@Nullable Object> parameters) {
    int status = XAResource.XA_OK;
    switch (procedure) {
      case "init" -> {}
      case "recover" -> parameters.set(3, preparedIds());
      case "start" -> {
        String id = id(parameters, 7);
        branches.put(id, new Branch());
        parameters.set(5, id.getBytes(ISO_8859_1));
      }
      case "end" -> {}
      case "commit" -> status = finish(procedure, id(parameters, 5));
      default -> status = finish(procedure, id(parameters, 4));
    }
    parameters.set(0, status);
    parameters.set(1, "Status " + status);
  }

  private int finish(String procedure, String id) {
    Branch branch = branches.remove(id);
    if (branch == null) {
      return XAException.XAER_NOTA;
    } else if (procedure.equals("rollback")) {
      return XAResource.XA_OK;
    } else if (branch.aborted) {
      return XAException.XA_RBROLLBACK;
    } else if (procedure.equals("commit")) {
      stored.addAll(branch.writes);
    } else if (branch.writes.isEmpty()) {
      return XAResource.XA_RDONLY;
    } else {
      branch.prepared = true;
      branches.put(id, branch);
    }
    return XAResource.XA_OK;
  }

  private byte[] preparedIds() {
    StringBuilder ids = new StringBuilder();
    branches.forEach((id, branch) -> ids.append(branch.prepared ? id : ""));
    return ids.toString().getBytes(ISO_8859_1);
  }

  /** A branch's id in the form that recovery lists, with one character for each byte. */
  private static String id(List<@Nullable Object> parameters, int placeOfFormat) {
    byte[] global = (byte[]) requireNonNull(parameters.get(2));
    byte[] qualifier = (byte[]) requireNonNull(parameters.get(3));
    ByteBuffer id = ByteBuffer.allocate(6 + global.length + qualifier.length);
    id.order(ByteOrder.LITTLE_ENDIAN)
        .putInt((Integer) requireNonNull(parameters.get(placeOfFormat)));
    id.put((byte) global.length).put((byte) qualifier.length).put(global).put(qualifier);
    return new String(id.array(), ISO_8859_1);
  }
}
