package io.cistern.jdbc.internal.logical;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The options, the parameters and the batch of a statement, as calls that another can be given. */
final class StatementLog {
  /** Stands for a call with a stream, a large object or another value that cannot be copied. */
  private static final Replay<Statement> UNREPEATABLE = statement -> {};

  /** Stands for such a call once the statement that had the value has gone. */
  private static final Replay<Statement> LOST = statement -> {};

  private Map<Object, Replay<Statement>> options = Map.of();
  private Map<Object, Replay<Statement>> parameters = Map.of();
  private List<Replay<Statement>> batch = List.of();
  private boolean hasUnrepeatable;
  private boolean hasLostParameter;
  private boolean hasLostBatch;

  void option(Object name, Replay<Statement> call) {
    options = options.isEmpty() ? new LinkedHashMap<>() : options;
    options.put(name, call);
  }

  /** Takes a parameter's call, or null if the call cannot be made again. */
  void parameter(Object indexOrName, @Nullable Replay<Statement> call) {
    parameters = parameters.isEmpty() ? new HashMap<>() : parameters;
    parameters.put(indexOrName, call == null ? UNREPEATABLE : call);
    hasUnrepeatable |= call == null;
  }

  void clearParameters() {
    parameters = Map.of();
  }

  /** Takes the call that adds the present parameters, or a text, to the batch. */
  void addBatch(Replay<Statement> call) {
    batch = batch.isEmpty() ? new ArrayList<>() : batch;
    batch.addAll(parameters.values());
    batch.add(call);
  }

  void clearBatch() {
    batch = List.of();
    hasLostBatch = false;
  }

  boolean isRepeatable() {
    return !hasUnrepeatable
        || !(parameters.containsValue(UNREPEATABLE) || batch.contains(UNREPEATABLE));
  }

  /** Makes a new statement like the one that had these calls, as far as that can be done. */
  void replayOn(Statement statement) throws SQLException {
    if (!isRepeatable()) {
      hasLostBatch |= batch.contains(UNREPEATABLE);
      hasLostParameter = true;
      parameters = new HashMap<>(parameters);
      parameters.replaceAll((name, call) -> call == UNREPEATABLE ? LOST : call);
    }
    for (Replay<Statement> call : options.values()) {
      call.on(statement);
    }
    for (Replay<Statement> call : hasLostBatch ? List.<Replay<Statement>>of() : batch) {
      call.on(statement);
    }
    if (!batch.isEmpty() && statement instanceof PreparedStatement prepared) {
      prepared.clearParameters();
    }
    for (Replay<Statement> call : parameters.values()) {
      call.on(statement);
    }
  }

  void requireParameters() throws SQLException {
    if (hasLostParameter && parameters.containsValue(LOST)) {
      throw lost();
    }
  }

  /** Is called as the batch is sent, which empties it. */
  void takeBatch(Statement statement) throws SQLException {
    boolean wasLost = hasLostBatch;
    clearBatch();
    if (wasLost) {
      statement.clearBatch();
      throw lost();
    }
  }

  private static SQLException lost() {
    return new SQLException(
        "The statement has moved to the connection of the current transaction, and a stream, a large"
            + " object or a driver's object cannot move with it. Set that value inside the transaction",
        "07001");
  }
}
