package io.cistern.test;

import static io.cistern.test.TdsValues.COLLATION;
import static io.cistern.test.TdsValues.text;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import io.cistern.test.TdsValues.Parameter;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One connection to a {@link TdsStub}, on a thread of its own. The numbers are those of MS-TDS. */
public final class TdsSession {
  private static final int BATCH = 1;
  private static final int RPC = 3;
  private static final int REPLY = 4;
  private static final int ENLIST = 14;
  private static final int LOGIN = 16;
  private static final int PRELOGIN = 18;
  private static final int LAST_PACKET = 1;
  private static final int RESET = 8;

  private static final int SP_EXECUTESQL = 10;
  private static final int SP_EXECUTE = 12;
  private static final int SP_PREPEXEC = 13;

  private static final Pattern XA_CALL = Pattern.compile("xp_sqljdbc_xa_([a-z]+)");

  /** Version 16, and no encryption. */
  private static final byte[] PRELOGIN_REPLY = {
    0, 0, 11, 0, 6, 1, 0, 17, 0, 1, -1, 16, 0, 0, 0, 0, 0, 2
  };

  private final TdsStub stub;
  private final Socket socket;
  private final ByteBuffer reply = ByteBuffer.allocate(4000).order(ByteOrder.LITTLE_ENDIAN);
  private final List<String> uncommitted = new ArrayList<>();
  private final Map<Integer, String> prepared = new HashMap<>();
  private boolean implicitTransactions;
  private int transactionCount;
  private long lastTransaction;

  /** The cookie of the XA branch that the session has enlisted in. */
  private @Nullable String branch;

  // These describe the current request, and the token that will end its reply.
  private int type;
  private boolean reset;
  private int doneStatus;
  private int doneCommand;

  TdsSession(TdsStub stub, Socket socket) {
    this.stub = stub;
    this.socket = socket;
  }

  public void begin() {
    if (transactionCount++ == 0) {
      reply.put((byte) 0xE3).putShort((short) 11).put((byte) (branch == null ? 8 : 11));
      reply.put((byte) 8).putLong(++lastTransaction).put((byte) 0);
    }
  }

  public void commit() {
    if (transactionCount > 0 && --transactionCount == 0) {
      stub.stored.addAll(uncommitted);
      endTransaction(9);
    }
  }

  public void rollBack() {
    if (transactionCount > 0) {
      transactionCount = 0;
      if (branch != null) {
        stub.coordinator.abort(branch);
      }
      endTransaction(10);
    }
  }

  /** From severity 20 on, the driver closes the connection. */
  public void fail(int number, int severity) {
    byte[] message = ("Error " + number).getBytes(UTF_16LE);
    reply.put((byte) 0xAA).putShort((short) (14 + message.length)).putInt(number);
    reply.put((byte) 1).put((byte) severity).putShort((short) (message.length / 2)).put(message);
    reply.putShort((short) 0).putInt(1);
    doneStatus = 2;
  }

  /** Gives a result of one row of texts, or of no row if there are no values. */
  public void row(@Nullable String... values) {
    int columns = Math.max(1, values.length);
    reply.put((byte) 0x81).putShort((short) columns);
    for (int column = 0; column < columns; column++) {
      reply.putInt(0).putShort((short) 1).put((byte) 0xE7).putShort((short) 8000);
      reply.put(COLLATION).put((byte) 0);
    }
    if (values.length > 0) {
      reply.put((byte) 0xD1);
    }
    for (String value : values) {
      TdsValues.putText(reply, value);
    }
    doneCommand = 0xC1;
  }

  /** Runs until the driver cancels the request, which ends no transaction. */
  public void awaitCancel() throws IOException {
    receive();
    finish();
    type = BATCH;
    doneStatus = 0x20;
  }

  void serve() {
    try (socket) {
      while (true) {
        ByteBuffer request = receive();
        switch (type) {
          case PRELOGIN -> {
            reply.put(PRELOGIN_REPLY);
            send();
            continue;
          }
          case LOGIN -> logIn(request);
          case BATCH -> run(text(request.position(request.getInt(0)), request.remaining()));
          case RPC -> call(request.position(request.getInt(0)));
          case ENLIST -> enlist(request.position(request.getInt(0) + 2));
          default -> doneStatus = 0x20; // A cancel has come too late.
        }
        finish();
      }
    } catch (IOException closed) { // The driver has gone, and its open transaction with it.
    }
  }

  private void logIn(ByteBuffer request) throws IOException {
    stub.logins.incrementAndGet();
    byte[] password = new byte[2 * request.getShort(46)];
    request.get(request.getShort(44), password);
    for (int i = 0; i < password.length; i++) {
      int swapped = (password[i] ^ 0xA5) & 0xFF;
      password[i] = (byte) (swapped << 4 | swapped >> 4);
    }
    TdsStub.Answer answer = stub.loginAnswer;
    if (answer != null) {
      answer.give(this);
    } else if (!new String(password, UTF_16LE).equals(TdsStub.PASSWORD)) {
      fail(18456, 14);
    } else {
      reply.put(new byte[] {(byte) 0xE3, 8, 0, 7, 5}).put(COLLATION).put((byte) 0);
      reply.put(new byte[] {(byte) 0xAD, 10, 0, 1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0});
    }
  }

  /** Serves the procedures through which the driver runs a prepared statement. */
  private void call(ByteBuffer request) throws IOException {
    int nameLength = request.getShort();
    if (nameLength != -1) {
      run("EXEC " + text(request, 2 * nameLength));
      return;
    }
    int procedure = request.getShort();
    request.getShort();
    Object first = TdsValues.parameter(request).value();
    if (procedure == SP_EXECUTESQL) {
      runPrepared((String) first, request, procedure);
    } else if (procedure == SP_PREPEXEC) {
      TdsValues.parameter(request);
      String sql = (String) TdsValues.parameter(request).value();
      prepared.put(prepared.size() + 1, sql);
      runPrepared(sql, request, procedure);
    } else if (procedure == SP_EXECUTE && !reset && prepared.containsKey(first)) {
      runPrepared(prepared.get(first), request, procedure);
    } else if (procedure == SP_EXECUTE) {
      fail(8179, 16);
    }
  }

  private void runPrepared(String sql, ByteBuffer request, int procedure) throws IOException {
    Matcher xaCall = XA_CALL.matcher(sql);
    boolean isXa = xaCall.find();
    run(isXa ? "xa_" + xaCall.group(1) : sql);
    if (procedure == SP_PREPEXEC || isXa) {
      done(0xFF, doneStatus | 1);
      reply.put((byte) 0x79).putInt(0); // The procedure's status precedes its output parameters.
    }
    if (procedure == SP_PREPEXEC) {
      TdsValues.putOutput(reply, 0, prepared.size());
    }
    if (isXa) {
      if (procedure == SP_EXECUTESQL) {
        TdsValues.parameter(request); // It declares the other parameters.
      }
      int firstPlace = procedure == SP_EXECUTE ? 1 : procedure == SP_EXECUTESQL ? 2 : 3;
      callCoordinator(xaCall.group(1), request, firstPlace);
    }
  }

  private void callCoordinator(String procedure, ByteBuffer request, int firstPlace) {
    List<Parameter> parameters = new ArrayList<>();
    List<@Nullable Object> values = new ArrayList<>();
    while (request.hasRemaining()) {
      Parameter parameter = TdsValues.parameter(request);
      parameters.add(parameter);
      values.add(parameter.isOutput() ? null : parameter.value());
    }
    stub.coordinator.call(procedure, values);
    for (int i = 0; i < parameters.size(); i++) {
      if (parameters.get(i).isOutput()) {
        TdsValues.putOutput(reply, firstPlace + i, values.get(i));
      }
    }
  }

  /** An empty cookie leaves the branch. */
  private void enlist(ByteBuffer request) {
    stub.requests.add(
        new TdsStub.Request(
            request.getShort(request.position()) == 0 ? "defect" : "enlist", reset));
    takeReset();
    String cookie = new String(TdsValues.bytes(request, request.getShort()), ISO_8859_1);
    branch = cookie.isEmpty() ? null : cookie;
    if (branch != null && transactionCount > 0) {
      fail(8510, 16);
    } else if (branch != null) {
      begin();
    } else {
      transactionCount = 0;
      endTransaction(12);
    }
  }

  private void run(String sql) throws IOException {
    stub.requests.add(new TdsStub.Request(sql.strip(), reset));
    takeReset();
    for (Map.Entry<String, TdsStub.Answer> answer : stub.answers.entrySet()) {
      if (sql.contains(answer.getKey())) {
        answer.getValue().give(this);
        return;
      }
    }
    answerAsUsual(sql.strip().toLowerCase(Locale.ROOT));
  }

  private void takeReset() {
    if (reset) {
      rollBack();
      implicitTransactions = false;
      prepared.clear();
    }
  }

  private void answerAsUsual(String sql) {
    if (sql.startsWith("set implicit_transactions")) {
      implicitTransactions = sql.startsWith("set implicit_transactions on");
    }
    if (sql.endsWith("commit tran")) {
      commit();
    } else if (sql.endsWith("rollback tran")) {
      rollBack();
    } else if (sql.endsWith("begin tran")) {
      begin();
    } else if (sql.contains("serverproperty('edition')")) {
      row("Stub (64-bit)", null, "16.0", "Linux");
    } else if (sql.contains("xact_state()")) {
      row(transactionCount > 0 ? "1" : "0");
    } else if (sql.matches("(?s)(insert|update|delete).*")) {
      if (implicitTransactions && transactionCount == 0) {
        begin();
      }
      if (branch != null) {
        stub.coordinator.write(branch, sql);
      } else {
        (transactionCount > 0 ? uncommitted : stub.stored).add(sql);
      }
      doneStatus = 0x10;
      doneCommand = 0xC3;
      if (sql.contains("as generated_keys")) {
        done(0xFF, doneStatus | 1);
        newId();
      }
    } else if (sql.startsWith("select") && sql.contains(" from ")) {
      row();
    } else if (sql.matches("select (next value|@@identity|scope_identity).*")) {
      newId();
    } else if (sql.startsWith("select")) {
      row("1");
    }
  }

  /** Gives a result of one bigint, far enough from the last for a sequence that counts in steps. */
  private void newId() {
    reply.put((byte) 0x81).putShort((short) 1).putInt(0).putShort((short) 0);
    reply.put((byte) 0x7F).put((byte) 0).put((byte) 0xD1).putLong(stub.lastId.addAndGet(100));
    doneCommand = 0xC1;
  }

  private void endTransaction(int how) {
    uncommitted.clear();
    reply.put((byte) 0xE3).putShort((short) 11).put((byte) how).put((byte) 0);
    reply.put((byte) 8).putLong(lastTransaction);
  }

  private void finish() throws IOException {
    if (type == RPC && doneCommand != 0) {
      done(0xFF, doneStatus | 1);
    }
    done(type == RPC ? 0xFE : 0xFD, doneStatus);
    send();
  }

  private void done(int token, int status) {
    reply.put((byte) token).putShort((short) status);
    reply.putShort((short) (token == 0xFE ? 0xE0 : doneCommand));
    reply.putLong((status & 0x10) == 0 ? 0 : 1);
    doneStatus &= 2;
    doneCommand = 0;
  }

  private ByteBuffer receive() throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    int status = 0;
    while ((status & LAST_PACKET) == 0) {
      type = in.readUnsignedByte();
      status |= in.readUnsignedByte();
      int length = in.readUnsignedShort();
      in.readInt();
      message.write(in.readNBytes(length - 8));
    }
    reset = (status & RESET) != 0;
    return ByteBuffer.wrap(message.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
  }

  private void send() throws IOException {
    ByteBuffer packet = ByteBuffer.allocate(8 + reply.position());
    packet.put((byte) REPLY).put((byte) LAST_PACKET).putShort((short) packet.capacity());
    packet.put(new byte[] {0, 51, 1, 0}).put(reply.flip());
    socket.getOutputStream().write(packet.array());
    reply.clear();
    doneStatus = 0;
  }
}
