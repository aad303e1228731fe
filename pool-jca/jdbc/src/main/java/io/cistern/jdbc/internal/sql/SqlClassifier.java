package io.cistern.jdbc.internal.sql;

/**
 * Tells what a borrower's text of one or more statements may do, in time linear in its length. The
 * classifier knows what is harmless, so a statement that it does not know counts as changing the
 * session.
 */
public final class SqlClassifier extends SqlScanner {
  private static final int WRITES_SOMETHING = Effect.WRITE | Effect.UNCOUNTED_WRITE;
  private static final int DEFINES = Effect.DEFINITION | WRITES_SOMETHING;

  /** Whether what looks like a statement may be the body of a procedure that is being created. */
  private boolean defines;

  /** Whether a statement may be part of a block, which rolls back only to handle a failure. */
  private boolean inBlock;

  private boolean rolledBack;
  private boolean changedRows;
  private int statements;

  // These describe the current statement.
  private boolean toSavepoint;
  private boolean commitsImplicitly;

  private SqlClassifier(String sql, Syntax syntax, int reading) {
    super(sql, syntax, reading);
  }

  /** Returns the bits of {@link Effect}, under every reading that a server could give the text. */
  public static int classify(String sql, Syntax syntax) {
    return scan(reading -> scannerFor(sql, syntax, reading), null);
  }

  /** Also lists the names in the text, if asked to. */
  public static ParsedSql parse(String sql, Syntax syntax, boolean withNames) {
    if (!withNames) {
      return ParsedSql.withoutNames(classify(sql, syntax));
    }
    ParsedSql.Builder names = new ParsedSql.Builder();
    return names.build(scan(reading -> scannerFor(sql, syntax, reading), names));
  }

  private static SqlScanner scannerFor(String sql, Syntax syntax, int reading) {
    if (syntax.has(Rule.TRANSACT_SQL)) {
      return new TransactSqlClassifier(sql, syntax, reading);
    } else if (syntax.has(Rule.ONE_STATEMENT)) {
      SqlLexer start = new SqlLexer(sql, syntax, reading);
      Token first = start.next();
      if (first == Token.ALTER && start.next() == Token.SESSION) {
        return new AlterSessionClassifier(sql, syntax, reading);
      } else if (BlockClassifier.beginsBlock(first, start)) {
        return BlockClassifier.ofBorrower(sql, syntax, reading);
      }
    }
    return new SqlClassifier(sql, syntax, reading);
  }

  @Override
  boolean interrupts(Token token) {
    return false;
  }

  @Override
  boolean ignoresValues() {
    return head == Token.QUERY || head.changesRows();
  }

  @Override
  int variableEffect() {
    return Effect.SESSION;
  }

  @Override
  void beginStatement() {
    toSavepoint = false;
    commitsImplicitly = false;
    statements++;
    if (head != Token.QUERY) {
      // In the grammars that are known, a body needs a BEGIN or is a literal.
      defines |=
          head == Token.CREATE
              && (syntax.has(Rule.UNKNOWN_GRAMMAR) || syntax.has(Rule.ONE_STATEMENT));
      inBlock |= head == Token.BEGIN && !syntax.has(Rule.TRANSACTION_BLOCKS);
      commitsImplicitly = headCommitsImplicitly();
      effects |= effectsOfHead();
    }
  }

  private boolean headCommitsImplicitly() {
    return switch (head) {
      case CREATE, ALTER, GRANT, MAINTAIN, ADMINISTER, RESET -> true;
      case TRUNCATE -> !syntax.has(Rule.TRANSACTIONAL_TRUNCATE);
      case LOCK -> syntax.has(Rule.BEGIN_COMMITS);
      default -> false;
    };
  }

  private int effectsOfHead() {
    return switch (head) {
      case SAVEPOINT -> Effect.SAVEPOINT;
      case SHOW, EXPLAIN, COMMIT, ROLLBACK, FINISH, ABORT, MAINTAIN, PRAGMA -> 0;
      case INSERT, UPDATE, MERGE, DELETE -> effectsOfChange(head);
      case OTHER_WRITE -> WRITES_SOMETHING | Effect.GENERATES_ID;
      case TRUNCATE -> WRITES_SOMETHING;
      case CREATE, GRANT -> DEFINES;
      case ALTER -> DEFINES | Effect.SCHEMA;
      case BEGIN, START -> openedTransaction();
      // The packages that come with these databases write, and no catalog says which.
      case CALL -> Effect.PROCEDURE | (syntax.has(Rule.ONE_STATEMENT) ? Effect.UNSEEN_WORK : 0);
      case EXECUTE ->
          Effect.UNSEEN_WORK
              | Effect.PROCEDURE
              | (syntax.has(Rule.EXECUTES_PREPARED) ? Effect.SESSION | Effect.TRANSACTION : 0);
      case LOCK -> syntax.has(Rule.BEGIN_COMMITS) ? Effect.SESSION : 0;
      case LOAD ->
          syntax.has(Rule.LOAD_DATA) ? WRITES_SOMETHING | Effect.GENERATES_ID : Effect.LASTING;
      // The driver keeps the notifications that it has already received.
      case LISTEN -> Effect.LASTING;
      // The words that follow decide.
      case SET ->
          syntax.has(Rule.TRANSACTION_BLOCKS) || syntax.has(Rule.TRANSACTION_SCOPED_SET)
              ? 0
              : Effect.SESSION;
      case DECLARE -> syntax.has(Rule.TRANSACTION_BLOCKS) ? 0 : Effect.SESSION;
      case USE, RESET, PREPARE, ADMINISTER -> Effect.SESSION;
      default -> Effect.SESSION | Effect.DEFINITION | Effect.UNSEEN_WORK;
    };
  }

  private int openedTransaction() {
    return syntax.has(Rule.TRANSACTION_BLOCKS)
        ? Effect.TRANSACTION
        : Effect.SESSION | Effect.TRANSACTION;
  }

  @Override
  void read(Token token) {
    if (head == Token.EXPLAIN && token == Token.MAINTAIN) {
      head = Token.QUERY; // With ANALYZE the statement runs.
    } else if (position == 1) {
      effects |= effectsOfSecond(token);
    } else if (head == Token.QUERY || head == Token.MAINTAIN) {
      // A change inside WITH, EXPLAIN or ANALYZE, but neither FOR UPDATE nor replace().
      boolean changes =
          previous.changesRows() && beforePrevious != Token.FOR && token != Token.OPEN;
      effects |= changes ? effectsOfChange(previous) | Effect.UNCOUNTED_WRITE : 0;
    }
    if (head == Token.SET) {
      effects |= effectsInSet(token);
    }
    if (token != Token.NAME && token != Token.SYMBOL && token != Token.COMMA) {
      effects |= effectsInStatement(token);
    }
  }

  private int effectsOfSecond(Token token) {
    return switch (head) {
      case SET ->
          switch (token) {
            case ROLE -> syntax.has(Rule.ROLE_OUTLASTS_RESET) ? Effect.LASTING : Effect.SESSION;
            case TRANSACTION_SCOPE -> Effect.TRANSACTION_MODE;
            // MariaDB's SET STATEMENT … FOR runs any statement.
            case STATEMENT -> Effect.SESSION | Effect.UNSEEN_WORK;
            case PASSWORD -> Effect.SESSION | Effect.IMPLICIT_COMMIT;
            default -> Effect.SESSION;
          };
      case ALTER -> {
        commitsImplicitly = token != Token.SESSION;
        yield token == Token.SESSION ? Effect.SESSION : 0;
      }
      case MAINTAIN -> {
        // MariaDB's ANALYZE of a statement runs the statement and commits nothing.
        commitsImplicitly = !token.changesRows() && !lexer.text().matches("(?i)select|with|format");
        yield 0;
      }
      case LOAD -> lexer.text().equalsIgnoreCase("index") ? Effect.IMPLICIT_COMMIT : 0;
      case PRAGMA -> token == Token.READING_PRAGMA ? 0 : Effect.SESSION;
      // EXECUTE IMMEDIATE, EXECUTE AS and EXEC ('…') run SQL that cannot be seen from here.
      case EXECUTE ->
          token == Token.IMMEDIATE || token == Token.AS || token == Token.OPEN ? Effect.SESSION : 0;
      default -> 0;
    };
  }

  private int effectsInSet(Token token) {
    if (position == 2 && previous == Token.TRANSACTION_SCOPE && token == Token.SYMBOL) {
      return Effect.SESSION; // The setting has a name such as local.tenant.
    }
    boolean assigned = previous == Token.AUTOCOMMIT && token != Token.COMMA;
    return assigned && !defines && !syntax.has(Rule.TRANSACTION_BLOCKS)
        ? Effect.END | Effect.COMMIT
        : 0;
  }

  private int effectsInStatement(Token token) {
    // Such a database may need no semicolon between two statements.
    boolean unknownGrammar = syntax.has(Rule.UNKNOWN_GRAMMAR);
    switch (token) {
      case TO -> toSavepoint = true;
      case BEGIN -> {
        defines |= head == Token.CREATE;
        inBlock |= !syntax.has(Rule.TRANSACTION_BLOCKS);
      }
      case TEMPORARY ->
          commitsImplicitly &=
              position > 3
                  || previous == Token.QUERY
                  || !syntax.has(Rule.TRANSACTIONAL_TEMPORARY_TABLES);
      case TRANSACTIONAL -> commitsImplicitly &= syntax.has(Rule.TRANSACTIONAL_TEMPORARY_TABLES);
      default -> {}
    }
    return switch (token) {
      case CHAIN ->
          head == Token.FINISH
                  || head == Token.ABORT
                  || head == Token.ROLLBACK
                  || head == Token.COMMIT
              ? openedTransaction()
              : 0;
      case UPDATE ->
          previous == Token.FOR && syntax.has(Rule.QUERIES_DO_NOT_COMMIT) ? Effect.TRANSACTION : 0;
      case HOLD -> head == Token.DECLARE ? Effect.SESSION : 0;
      case INTO -> head == Token.QUERY && !syntax.has(Rule.USER_VARIABLES) ? WRITES_SOMETHING : 0;
      case LITERAL ->
          head == Token.EXECUTE && previous == Token.IMMEDIATE ? effectsOfImmediate() : 0;
      case SET ->
          unknownGrammar
                  && !updates
                  && previous != Token.CHARACTER
                  && previous != Token.DELETE
                  && head != Token.ALTER
              ? Effect.SESSION
              : 0;
      case DECLARE, USE -> unknownGrammar && head != Token.CREATE ? Effect.SESSION : 0;
      default -> 0;
    };
  }

  /** Reads the string of an EXECUTE IMMEDIATE for a commit, which then can be refused in time. */
  private int effectsOfImmediate() {
    int inner = classify(lexer.text().replace("''", "'"), syntax);
    return (inner & (Effect.END | Effect.IMPLICIT_COMMIT)) != 0 && !defines
        ? Effect.IMPLICIT_COMMIT
        : 0;
  }

  @Override
  void endStatement() {
    // An update count is only the first statement's.
    effects |= statements > 1 && (effects & Effect.WRITE) != 0 ? Effect.UNCOUNTED_WRITE : 0;
    if (head == Token.QUERY) {
      return;
    }
    if (commitsImplicitly) {
      effects |= Effect.IMPLICIT_COMMIT | (changedRows ? Effect.WRITE_BEFORE_DDL : 0);
    }
    changedRows |= head.changesRows() && !defines;
    if (head == Token.BEGIN && position > 2 && inBlock) {
      effects |= Effect.UNSEEN_WORK;
    }
    rolledBack |= head == Token.ROLLBACK || head == Token.ABORT;
    effects |=
        head == Token.ROLLBACK && toSavepoint && !defines && !inBlock
            ? Effect.ROLLBACK_TO_SAVEPOINT
            : 0;
    if (!defines && endsTransaction()) {
      effects |= rolledBack ? Effect.END : Effect.END | Effect.COMMIT;
    }
  }

  /** Whether the statement that has just been read is there to commit or roll back. */
  private boolean endsTransaction() {
    return switch (head) {
      case COMMIT -> true;
      // SQL Server names a savepoint without TO.
      case ROLLBACK ->
          !toSavepoint && !inBlock && (!syntax.has(Rule.UNKNOWN_GRAMMAR) || position <= 2);
      case FINISH, ABORT -> syntax.has(Rule.TRANSACTION_BLOCKS);
      // More words make a BEGIN a block.
      case BEGIN -> syntax.has(Rule.BEGIN_COMMITS) && position <= 2;
      case START -> syntax.has(Rule.BEGIN_COMMITS);
      default -> false;
    };
  }
}
