package io.cistern.jdbc.internal.sql;

/**
 * Tells what a batch of Transact-SQL may do. Its statements need no semicolons, but the words that
 * begin them are reserved, so each such word counts wherever it stands.
 *
 * <p>State that only the session itself can see is {@link Effect#ROUTINE_STATE}, and its reset can
 * wait for the next request. State that holds something on the server, and the isolation level, are
 * {@link Effect#SESSION}.
 */
final class TransactSqlClassifier extends SqlScanner {
  /** With NOCOUNT or an INSTEAD OF trigger, an update count says nothing. */
  private static final int WRITES = Effect.WRITE | Effect.UNCOUNTED_WRITE;

  private static final int DEFINES = Effect.DEFINITION | WRITES;

  /** A procedure can set the session's context, take locks, and leave its transaction open. */
  private static final int CALLS =
      Effect.PROCEDURE | Effect.ROUTINE_STATE | Effect.TRANSACTION | Effect.UNSEEN_WORK;

  /** Whether the batch defines a routine, trigger or view, whose body is all the rest of it. */
  private boolean definesModule;

  private boolean beganTransaction;

  /** Whether a BEGIN TRAN has had no COMMIT after it. */
  private boolean leavesTransactionOpen;

  private boolean handlesErrors;
  private boolean rollsBack;
  private boolean commits;

  /** Whether a ROLLBACK has been read that may yet turn out to name a savepoint. */
  private boolean inRollback;

  /** Whether the last word follows a SET, and so is either an option or a column. */
  private boolean followsSet;

  /** Whether a SET has named an option that switches autocommit, and not yet its value. */
  private boolean setsAutoCommit;

  /** Whether the batch reads a generated id before any insert of its own. */
  private boolean readsEarlierId;

  /** Whether the batch begins with CREATE or ALTER, as the definition of a module must. */
  private boolean mayDefineModule;

  private int statements;

  TransactSqlClassifier(String sql, Syntax syntax, int reading) {
    super(sql, syntax, reading);
  }

  @Override
  void beginStatement() {
    mayDefineModule = statements++ == 0 && (head == Token.CREATE || lexer.isWord("alter"));
    // A batch's first statement may be a procedure's name without EXEC.
    effects |= isStatement(head) ? 0 : CALLS;
    read(head);
  }

  private static boolean isStatement(Token word) {
    return switch (word) {
      case QUERY, INSERT, UPDATE, MERGE, DELETE, OTHER_WRITE, TRUNCATE, CREATE, ALTER, GRANT ->
          true;
      case BEGIN, FINISH, COMMIT, ROLLBACK, SAVEPOINT, SET, DECLARE, USE, FLOW, THEN -> true;
      default -> false;
    };
  }

  @Override
  void read(Token token) {
    definesModule |= mayDefineModule && position <= 3 && namesModule();
    effects |= effectsAfterPrevious(token) | effectsOfOption(token) | effectsOf(token);
    followRollback(token);
  }

  private boolean namesModule() {
    return (previous == Token.CREATE || previous == Token.ALTER)
        && (lexer.isWord("proc")
            || lexer.isWord("procedure")
            || lexer.isWord("function")
            || lexer.isWord("trigger")
            || lexer.isWord("view"));
  }

  private int effectsOf(Token token) {
    readsEarlierId |=
        (token == Token.LAST_ID || token == Token.LAST_ID_SETTING)
            && (effects & Effect.GENERATES_ID) == 0;
    handlesErrors |= token == Token.CATCH && previous == Token.BEGIN;
    if (token == Token.COMMIT) {
      // After the batch's own BEGIN TRAN, a COMMIT only counts a nested transaction down.
      commits |= !beganTransaction;
      leavesTransactionOpen = false;
    }
    return switch (token) {
      case INSERT, DELETE -> effectsOfChange(token) | WRITES;
      case UPDATE -> previous == Token.FOR ? 0 : WRITES;
      case OTHER_WRITE, TRUNCATE -> WRITES;
      case CREATE, GRANT -> DEFINES;
      case ALTER -> DEFINES | Effect.SCHEMA;
      case EXECUTE -> CALLS;
      case SAVEPOINT -> Effect.SAVEPOINT;
      // In brackets it is a query's USE HINT or USE PLAN.
      case USE -> depth == 0 ? Effect.SESSION : 0;
      case ADMINISTER -> Effect.SESSION | Effect.UNSEEN_WORK;
      case SESSION_OBJECT -> lexer.isWord("cursor") ? Effect.SESSION : 0;
      case CHANGE_USER -> Effect.LASTING;
      default -> 0;
    };
  }

  /** The effects of a word that takes its meaning from this token, which follows it. */
  private int effectsAfterPrevious(Token token) {
    return switch (previous) {
      case BEGIN -> {
        boolean begins = token == Token.TRANSACTION_SCOPE;
        beganTransaction |= begins;
        leavesTransactionOpen |= begins;
        yield begins ? Effect.TRANSACTION | Effect.MAY_END : 0;
      }
      // The server drops a connection that is reset while it acts as another user (error 18059).
      case EXECUTE -> token == Token.AS ? Effect.LASTING : 0;
      // MERGE JOIN and MERGE UNION are hints.
      case MERGE ->
          token == Token.FROM || lexer.isWord("union") ? 0 : effectsOfChange(previous) | WRITES;
      case INTO -> token == Token.VARIABLE ? 0 : WRITES;
      case SESSION_OBJECT -> lexer.isWord("key") ? Effect.SESSION : 0;
      case SET -> token == Token.TRANSACTION_SCOPE ? Effect.SESSION : 0;
      default -> 0;
    };
  }

  /** A column after SET has an equals sign or a dot after it, and an option has neither. */
  private int effectsOfOption(Token token) {
    boolean isOption =
        followsSet
            && !(token == Token.SYMBOL && (lexer.lastSymbol() == '.' || lexer.isAssignment()));
    followsSet =
        previous == Token.SET
            && lexer.isName()
            && !lexer.isWord("null")
            && !lexer.isWord("default");
    if (token == Token.AUTOCOMMIT && (previous == Token.SET || previous == Token.COMMA)) {
      setsAutoCommit = true;
      return Effect.TRANSACTION;
    } else if (setsAutoCommit && (lexer.isWord("on") || lexer.isWord("off"))) {
      setsAutoCommit = false;
      commits |= lexer.isWord("off");
    }
    return isOption ? Effect.ROUTINE_STATE : 0;
  }

  /** ROLLBACK TRAN with a name goes back to a savepoint, unless the name is the transaction's. */
  private void followRollback(Token token) {
    if (inRollback && token != Token.TRANSACTION_SCOPE) {
      boolean isNamed =
          previous == Token.TRANSACTION_SCOPE && (token == Token.NAME || token == Token.VARIABLE);
      rollsBack |= !isNamed && !beganTransaction && !handlesErrors;
      effects |= Effect.MAY_END;
      inRollback = false;
    }
    // ALTER DATABASE has a clause WITH ROLLBACK.
    inRollback |= token == Token.ROLLBACK && previous != Token.QUERY;
  }

  @Override
  void endStatement() {
    effects |= effectsOfOption(Token.SEMICOLON);
    followRollback(Token.SEMICOLON);
  }

  @Override
  int effectsOfText() {
    if (definesModule) {
      return DEFINES | Effect.SCHEMA;
    }
    // Inside a JTA transaction, a further BEGIN TRAN would turn the commit into a mere count.
    boolean ends = commits || rollsBack || leavesTransactionOpen;
    return (readsEarlierId ? effects : effects & ~Effect.READS_ID)
        | (ends ? Effect.END : 0)
        | (commits && !rollsBack ? Effect.COMMIT : 0);
  }

  @Override
  boolean interrupts(Token token) {
    return false;
  }

  @Override
  int variableEffect() {
    return 0;
  }

  /** Nothing marks where a statement ends, and an UPDATE may name its table after FROM. */
  @Override
  boolean endsTargets(Token token) {
    return false;
  }
}
